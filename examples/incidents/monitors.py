"""Two monitors that see the same trouble. The one with the id `probe-1` is sent twice, and counts once."""

from factbus import Publisher

latency, errors = Publisher("latency-monitor"), Publisher("error-monitor")

for _ in range(2):
    latency.emit("incident.observed", {"incident": "checkout", "severity": 2}, id="probe-1")
errors.emit("incident.observed", {"incident": "checkout", "severity": 3}, id="probe-1")
errors.emit("incident.observed", {"incident": "database", "severity": 5}, id="probe-2")

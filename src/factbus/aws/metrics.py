"""The stack's custom metrics. Each costs $0.30 a month, so there are three, and none is by consumer."""

import sys
from collections.abc import Mapping
from typing import Literal

from factbus.domain import jsontext

NAMESPACE = "factbus"
DIMENSION = "Stage"
Metric = Literal["HeartbeatAgeSeconds", "OldestWaitingSeconds", "SilentWorkers"]


def report_metrics(stage: str, now: float, values: Mapping[Metric, float]) -> None:
    """A log line in the embedded metric format, which takes no call and no permission."""
    metrics = [{"Name": name, "Unit": "Seconds" if name.endswith("Seconds") else "Count"} for name in values]
    directive = {"Namespace": NAMESPACE, "Dimensions": [[DIMENSION]], "Metrics": metrics}
    header = {"_aws": {"Timestamp": round(now * 1000), "CloudWatchMetrics": [directive]}, DIMENSION: stage}
    sys.stdout.write(jsontext.dumps({**header, **values}).decode() + "\n")  # one write, as other jobs log too
    sys.stdout.flush()

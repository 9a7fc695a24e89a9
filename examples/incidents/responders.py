"""An investigator and an enricher. They work from events alone, and neither calls the other."""

from factbus import Event, Publisher

ON_CALL = {"checkout": "payments", "database": "storage"}
investigator, enricher = Publisher("investigator"), Publisher("enricher")


def investigate(request: Event) -> dict[str, object]:
    """Its result meets the completion contract: the revision that it examined, and a summary."""
    asked = request.payload
    advice = "page someone" if asked["severity"] >= 4 else "keep watching"
    found = {"revision": asked["revision"], "summary": f"{asked['observations']} observed; {advice}"}
    # With the request's id, a repeated delivery makes no second piece of evidence.
    investigator.emit("incident.evidence", {"incident": asked["incident"], **found}, id=request.id)
    return found


def enrich(evidence: Event) -> None:
    """Adds to the revision that the investigator examined. It never hears of stale evidence."""
    name, revision = evidence.payload["incident"], evidence.payload["revision"]
    more = {"incident": name, "revision": revision, "summary": f"call {ON_CALL.get(name, 'operations')}"}
    enricher.emit("incident.evidence", more, id=evidence.id)

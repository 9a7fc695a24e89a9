"""Judges a consumer's vitals: which troubles it has, and the one word for its health."""

from collections.abc import Collection, Mapping
from typing import Literal, NamedTuple

from factbus.domain.alert_types import Trouble
from factbus.domain.figures import share
from factbus.domain.vitals import Count, Tolerance, Vitals, span_text

Health = Literal["failing", "degraded", "paused", "unconfirmed", "healthy", "idle"]
"""The worst first."""
_FAILED_STEPS = ("failed", "refused", "unreachable", "lease ran out")
_UNREACHABLE_SECONDS = 120


class Symptom(NamedTuple):
    """Neither `raises` nor `clears` leaves an episode as it is: silence is no recovery."""

    raises: bool
    clears: bool
    summary: str
    """Made of counts and times alone, as a consumer's own words could quote a payload."""
    value: float | None = None
    threshold: float | None = None


def symptoms_of(vitals: Vitals) -> dict[Trouble, Symptom]:
    return {
        "circuit": _circuit(vitals),
        "failure_rate": _failure_rate(vitals),
        "quiet": _quiet(vitals),
        "dead_letters": dead_letter_symptom(vitals.dead_letters, vitals.tolerance),
        "sla": _sla(vitals),
    }


def dead_letter_symptom(letters: Count, tolerance: Tolerance) -> Symptom:
    number, threshold = letters.number, tolerance.dead_letters
    summary = f"{letters} open dead letter{'s' * (number != 1)}" if number else "no dead letter is open"
    return Symptom(number >= threshold, number == 0, summary, number, threshold)


def health_of(
    vitals: Vitals, counts: Mapping[str, int], episodes: Mapping[Trouble, str]
) -> tuple[Health, list[str]]:
    """With the reasons. `counts` are the day's, and `episodes` the open alerts with their summaries."""
    troubles = {
        trouble: symptom.summary if symptom.raises else episodes[trouble]
        for trouble, symptom in symptoms_of(vitals).items()
        if symptom.raises or (trouble in episodes and not symptom.clears)
    }
    reasons = list(troubles.values())
    if vitals.dead_letters.number and "dead_letters" not in troubles:
        reasons.append(dead_letter_symptom(vitals.dead_letters, vitals.tolerance).summary)
    if vitals.backlog.open.number and vitals.last.status in _FAILED_STEPS and "circuit" not in troubles:
        how = "did not reach it" if vitals.last.status == "unreachable" else "failed"
        reasons.append(f"the last call {how}, and will be repeated")
    if vitals.stranded:
        reasons.append("deliveries are waiting, and no worker is running: start `factbus work`")
    if vitals.gate.paused:
        return "paused", reasons
    if reasons:
        return "failing" if _is_failing(vitals, troubles) else "degraded", reasons
    if counts.get("unconfirmed") and not counts.get("completed"):
        return "unconfirmed", ["it takes its deliveries, but nothing says how they end"]
    return "healthy" if any(counts.values()) or vitals.backlog.open.number else "idle", []


def _is_failing(vitals: Vitals, troubles: Collection[Trouble]) -> bool:
    """Failing means that work is not getting done, and degraded that some of it is."""
    if "circuit" in troubles or "quiet" in troubles or vitals.stranded:
        return True
    just_died = vitals.last.status == "dead"
    if "failure_rate" in troubles:
        return just_died or (_failure_rate(vitals).value or 0) > 0.5
    return just_died and vitals.dead_letters.number > 0


def _circuit(vitals: Vitals) -> Symptom:
    """A nightly job has too few deliveries to open its circuit, so one that calls in vain counts too."""
    circuit, in_vain = vitals.gate.circuit, vitals.backlog.unreachable_for
    worked = vitals.recent.completed + vitals.recent.unconfirmed > 0
    if circuit.is_open or (in_vain >= _UNREACHABLE_SECONDS and not worked and not vitals.gate.paused):
        return Symptom(True, False, "it cannot be reached, so its deliveries are held")
    given_up = bool(circuit.suspects) and vitals.last.status == "dead"
    return Symptom(False, worked or not (in_vain or given_up), "it can be reached again")


def _failure_rate(vitals: Vitals) -> Symptom:
    recent, tolerance = vitals.recent, vitals.tolerance
    failed = max(0, recent.dead - recent.redeemed)
    worked = recent.completed + recent.unconfirmed
    if not (vitals.consumer.takes_deliveries or failed or worked) and vitals.last.status == "dead":
        # Such a run leaves no dead letter, and may be learnt of long after the window has passed it.
        return Symptom(tolerance.min_failures == 1, False, "its last run failed", 1, tolerance.failure_rate)
    rate = share(failed, worked)
    return Symptom(
        raises=failed >= tolerance.min_failures and (rate or 0) > tolerance.failure_rate,
        # At half the threshold, so that a rate which hovers about it makes one episode.
        clears=worked > 0 and (rate or 0) <= tolerance.failure_rate / 2,
        summary=f"{failed:,} of {failed + worked:,} deliveries failed in {span_text(tolerance.window)}",
        value=rate,
        threshold=tolerance.failure_rate,
    )


def _sla(vitals: Vitals) -> Symptom:
    recent, least = vitals.recent, vitals.tolerance.sla_compliance
    missed = recent.late + vitals.backlog.overdue.number - vitals.backlog.overdue_alerts
    compliance = share(recent.met, missed)
    kept = 1 if compliance is None else compliance
    return Symptom(
        raises=kept < least and not vitals.gate.paused,
        clears=recent.completed + recent.unconfirmed > 0 and kept >= (1 + least) / 2,
        summary=f"{missed:,} of {missed + recent.met:,} recent deliveries went past their SLA",
        value=compliance,
        threshold=least,
    )


def _quiet(vitals: Vitals) -> Symptom:
    every, silence = vitals.consumer.expect_every, round(vitals.now - vitals.last.at, 3)
    if every is None or silence <= every:
        return Symptom(False, True, "it has had work again", threshold=every)
    summary = f"no work for {span_text(silence)}, and some is expected every {span_text(every)}"
    return Symptom(not vitals.gate.paused, False, summary, silence, every)

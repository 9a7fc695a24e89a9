"""Judges a run by what was sent and what the consumers saw. It never reads a delivery's row."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple


class Seen(NamedTuple):
    """One call, as its consumer saw it."""

    consumer: str
    event_id: str
    payload: dict
    key: str
    call: str
    status: int
    at: float


class Finding(NamedTuple):
    kind: str
    event_id: str
    consumer: str = ""


def check_calls(sent, seen, excused):
    """`seen` is in order of arrival. `excused` holds the very calls that a kill or a timeout cut short."""
    versions, calls = _by_id(sent), defaultdict(lambda: defaultdict(list))
    for call in seen:
        calls[call.event_id][call.consumer].append(call)
    findings = [Finding("stray", event_id) for event_id in calls.keys() - versions.keys()]
    for event_id, its_versions in versions.items():
        findings += _check_event(event_id, [each for each in its_versions if each.valid], calls[event_id])
        findings += [
            Finding("repeated", event_id, consumer)
            for consumer, its_calls in calls[event_id].items()
            for call in repeated(its_calls)
            if call.call not in excused
        ]
    return findings


def repeated(calls):
    """Of one delivery's calls, those that the consumer accepted and that were made again all the same."""
    return [call for call, _ in pairwise(calls) if call.status == 200]


def check_facts(sent, fact_ids):
    wanted, found = {each.detail["id"] for each in sent if each.valid}, Counter(fact_ids)
    return [
        *(Finding("lost fact", event_id) for event_id in wanted - found.keys()),
        *(Finding("stray fact", event_id) for event_id in found.keys() - wanted),
        *(Finding("doubled", event_id) for event_id, count in found.items() if count > 1),
    ]


def check_refusals(sent, letters):
    """Each invalid event, and the loser of each conflict, has one letter. Nothing else is refused."""
    wanted = Counter()
    for event_id, versions in _by_id(sent).items():
        wanted["rejected", event_id] = sum(not each.valid for each in versions)
        wanted["conflict", event_id] = len({repr(each.detail["payload"]) for each in versions}) - 1
    found = Counter((each.kind, each.event_id) for each in letters if each.kind != "exhausted")
    return [
        *(Finding(f"lost {kind} letter", event_id) for kind, event_id in wanted - found),
        *(Finding(f"stray {kind} letter", event_id) for kind, event_id in found - wanted),
    ]


def check_deaths(letters, seen, excused, attempts):
    """A replay would hide a delivery that was given up too soon."""
    failures = Counter(call.key for call in seen if call.status == 500 or call.call in excused)
    return [
        Finding("given up early", letter.event_id, letter.consumer)
        for letter in letters
        if letter.kind == "exhausted" and failures[letter.id] < attempts and "died" not in letter.reason
    ]


def _check_event(event_id, versions, calls):
    if not versions:
        return [Finding("stray", event_id, consumer) for consumer in calls]
    accepted = {name for name, its_calls in calls.items() if any(each.status == 200 for each in its_calls)}
    audience = min(versions[0].audiences, key=lambda each: len(each ^ calls.keys()))
    findings = [Finding("lost", event_id, consumer) for consumer in audience - accepted]
    findings += [Finding("stray", event_id, consumer) for consumer in calls.keys() - audience]
    payloads = [call.payload for its_calls in calls.values() for call in its_calls]
    allowed = [{k: v for k, v in each.detail["payload"].items() if k != "secret"} for each in versions]
    if any(payload not in allowed for payload in payloads):
        findings.append(Finding("altered", event_id))
    two_keys = any(len({call.key for call in its_calls}) > 1 for its_calls in calls.values())
    if two_keys or any(payload != payloads[0] for payload in payloads):
        findings.append(Finding("doubled", event_id))
    return findings


def _by_id(sent):
    versions = defaultdict(list)
    for each in sent:
        versions[each.detail["id"]].append(each)
    return versions

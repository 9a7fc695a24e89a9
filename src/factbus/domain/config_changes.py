"""What differs between two configs, and how much of it a running stack can take without a deploy."""

import difflib
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from factbus.domain.config import Config
from factbus.domain.decision import Record
from factbus.domain.deploy_bound import deploy_bound_values
from factbus.domain.layout import BATCH_SIZE, ConsumerQueue, Layout, plan_layout
from factbus.domain.rules import compile_rules


class Change(Record, frozen=True):
    action: Literal["added", "removed", "changed"]
    subject: str
    lines: tuple[str, ...] = ()
    """For a change: the lines that differ, each led by `+` or `-`."""


class Plan(Record, frozen=True):
    changes: tuple[Change, ...]
    refused: tuple[str, ...]
    """What needs a deploy. With any of these, nothing is applied."""
    waiting: tuple[str, ...]
    """What works at once, but is only at its best after a deploy."""
    warnings: tuple[str, ...]


def plan_apply(wanted: Config, live: Config, deployed: Config, layout: Layout) -> Plan:
    return Plan(
        changes=tuple(differences(live, wanted)),
        refused=tuple(_refused(wanted, deployed, layout)),
        waiting=tuple(waiting_for_deploy(wanted, deployed, layout)),
        warnings=tuple(_warnings(live, wanted)),
    )


def differences(before: Config, after: Config) -> Iterator[Change]:
    old, new = _subjects(before), _subjects(after)
    for subject in {**old, **new}:
        if subject not in old:
            yield Change(action="added", subject=subject)
        elif subject not in new:
            yield Change(action="removed", subject=subject)
        elif old[subject] != new[subject]:
            yield Change(action="changed", subject=subject, lines=_diff(old[subject], new[subject]))
    common = old.keys() & new.keys()
    orders = [
        [r.name for r in each.ordered_routes() if f"route {r.name}" in common] for each in (before, after)
    ]
    if orders[0] != orders[1]:
        yield Change(action="changed", subject="the order of the routes", lines=_diff(*orders))


def waiting_for_deploy(wanted: Config, deployed: Config, layout: Layout) -> Iterator[str]:
    existing = [(rule.priority, rule.pattern) for rule in compile_rules(deployed)]
    if late := [rule.name for rule in compile_rules(wanted) if (rule.priority, rule.pattern) not in existing]:
        yield f"events that only the rules {', '.join(late)} take come by the catch-all, 2 s late"
    for name, queues in plan_layout(wanted).queues.items():
        if name not in layout.queues:
            if not queues[0].pulled:
                yield f"{name} shares the spare queue until a deploy gives it one of its own"
        elif len(queues) > len(layout.queues[name]):
            yield f"{name} has one queue for both priorities until a deploy"
        elif not queues[0].pulled and _invocations(queues) > (have := _invocations(layout.queues[name])):
            yield f"{name} gets at most {have * BATCH_SIZE} calls at once until a deploy"


def _invocations(queues: tuple[ConsumerQueue, ...]) -> int:
    return sum(queue.concurrency for queue in queues)


def _refused(wanted: Config, deployed: Config, layout: Layout) -> Iterator[str]:
    for name, consumer in wanted.consumers.items():
        if not consumer.takes_deliveries:
            continue
        queues = layout.queues_of(name)
        least = _invocations(queues)
        if consumer.pulled and not queues[0].pulled:
            yield f"{name} runs on a worker, and so needs a queue and a policy of its own"
        elif queues[0].pulled and not consumer.pulled:
            yield f"{name} is deployed for a worker, and the relay does not read its queue"
        elif not consumer.pulled and consumer.max_in_flight < least:
            yield f"{name}'s queues are deployed for a max_in_flight of at least {least}"
        if consumer.dlq_registry and consumer.dlq_registry not in layout.registries:
            yield f"the registry {consumer.dlq_registry} needs a dead-letter queue of its own"
    old, new = deploy_bound_values(deployed), deploy_bound_values(wanted)
    for path in {**old, **new}:
        removed_consumer = path.startswith("consumers.") and path.split(".")[1] not in wanted.consumers
        if old.get(path) != new.get(path) and not removed_consumer:
            yield f"{path} shapes AWS resources"


def _warnings(live: Config, wanted: Config) -> Iterator[str]:
    types = wanted.event_types
    for name, event_type in live.event_types.items():
        for version, schema in event_type.schemas.items():
            now = types[name].schemas.get(version) if name in types else None
            if now is None:
                yield f"{name} version {version} is removed: its producers' events will be rejected"
            elif now != schema:
                yield f"{name} version {version} is edited: add a new version if producers may not meet it"
    for name in live.consumers:
        if name not in wanted.consumers:
            yield f"{name} is removed: its open deliveries become dead letters"


def _subjects(config: Config) -> Mapping[str, Any]:
    data = json.loads(config.to_json())
    subjects = {f"setting {name}": value for name, value in data.get("settings", {}).items()}
    for category, fields in data["categories"].items():
        types = fields.pop("types", {})
        subjects[f"category {category}"] = fields
        subjects |= {f"type {category}.{name}": each for name, each in types.items()}
    subjects |= {f"route {route['name']}": route for route in data["routes"]}
    return subjects | {f"consumer {name}": each for name, each in data["consumers"].items()}


def _diff(before: Any, after: Any) -> tuple[str, ...]:
    def lines(value: Any, path: str = "") -> Iterator[str]:
        if isinstance(value, dict) and value:
            for key, inner in value.items():
                yield from lines(inner, f"{path}.{key}" if path else key)
        else:
            yield f"{path}: {json.dumps(value, ensure_ascii=False)}" if path else json.dumps(value)

    found = difflib.unified_diff(list(lines(before)), list(lines(after)), n=0, lineterm="")
    return tuple(f"{line[0]} {line[1:]}" for line in list(found)[2:] if line[0] in "+-")

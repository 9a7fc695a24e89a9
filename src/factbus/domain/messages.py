"""Events that are addressed to one agent by `to`, and go nowhere else."""

from msgspec.structs import replace

from factbus.domain.config import Config
from factbus.domain.decision import Chosen, Decision
from factbus.domain.event import Event, InvalidEventError


class NotRegistryMemberError(InvalidEventError):
    def __init__(self, why: str) -> None:
        super().__init__(f"NotRegistryMember: {why}")


def check_members(config: Config, sender: str, to: str) -> None:
    """Both must be agents of one registry."""
    theirs, own = (
        config.consumers[name].dlq_registry if name in config.consumers else None for name in (to, sender)
    )
    if to not in config.consumers:
        raise NotRegistryMemberError("`to` names no agent of workflow-registry.yaml")
    if theirs is None:
        raise NotRegistryMemberError(f"{to} is in no registry; give it the sender's `registry`")
    if own != theirs:
        raise NotRegistryMemberError(
            f"{to} takes messages only from the registry {theirs}, and `source` names none of its agents"
        )


def addressed(config: Config, event: Event, by_routes: Decision) -> Decision:
    """Routes choose no one here, but their scrubs hold, and one that leads to the agent sets its terms."""
    if event.to is None:
        return by_routes
    consumer = config.consumers.get(event.to)
    if consumer is None:
        raise InvalidEventError("to: names no consumer of workflow-registry.yaml")
    if lacking := [each for each in by_routes.restrictions.clearance if each not in consumer.clearance]:
        raise InvalidEventError(f"to: {event.to} has no clearance for {', '.join(lacking)}")
    plain = Chosen(consumer=event.to, sla_seconds=consumer.sla_seconds)
    chosen = next((each for each in by_routes.chosen if each.consumer == event.to), plain)
    scrub = () if consumer.privileged else by_routes.restrictions.scrub
    routes = {each.name for each in config.routes if event.to in each.to}
    return replace(
        by_routes,
        routes=tuple(name for name in by_routes.routes if name in routes),
        chosen=(replace(chosen, scrub=scrub),),
        withheld=(),
    )

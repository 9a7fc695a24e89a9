"""Events that are addressed to one agent by `to`, and go nowhere else."""

from msgspec.structs import replace

from factbus.domain.config import Config
from factbus.domain.decision import Chosen, Decision, Restrictions, Withheld
from factbus.domain.event import Event, InvalidEventError
from factbus.domain.routing import Router

_UNRESTRICTED = Restrictions()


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


class AddressingRouter(Router):
    """Whoever asks where an event goes, a backfill too, hears of its addressee alone."""

    def decide(self, event: Event, inherited: Restrictions = _UNRESTRICTED) -> Decision:
        decision = super().decide(event, inherited)
        return decision if event.to is None else _addressed(self._config, event.to, decision)


def _addressed(config: Config, to: str, by_routes: Decision) -> Decision:
    """Routes choose no one here, but their scrubs hold, and one that leads to the agent sets its terms."""
    own = {each.name for each in config.routes if to in each.to}
    decision = replace(by_routes, routes=tuple(filter(own.__contains__, by_routes.routes)), chosen=())
    consumer = config.consumers.get(to)
    if consumer is None:
        return replace(decision, withheld=(Withheld(consumer=to, reason="no place in the registry"),))
    if lacking := [each for each in decision.restrictions.clearance if each not in consumer.clearance]:
        reason = f"no clearance for {', '.join(lacking)}"
        return replace(decision, withheld=(Withheld(consumer=to, reason=reason),))
    plain = Chosen(consumer=to, sla_seconds=consumer.sla_seconds)
    chosen = next((each for each in by_routes.chosen if each.consumer == to), plain)
    scrub = () if consumer.privileged else decision.restrictions.scrub
    return replace(decision, chosen=(replace(chosen, scrub=scrub),), withheld=())

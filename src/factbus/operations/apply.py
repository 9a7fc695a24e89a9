"""Hot reload: makes a config live without a deploy, or goes back to the one before."""

from typing import NamedTuple

from msgspec.structs import replace

from factbus.aws.blobs import BlobError
from factbus.aws.live_config import NoConfigError, Pointer, config_key
from factbus.aws.stack import Stack
from factbus.domain.config import Config
from factbus.domain.config_changes import Plan, plan_apply
from factbus.errors import FactbusError
from factbus.operations.deployment import retire_removed


class NeedsDeployError(FactbusError):
    def __init__(self, reasons: tuple[str, ...]) -> None:
        listed = "".join(f"\n  {reason}" for reason in reasons)
        super().__init__(f"nothing was applied, because this needs `cdk deploy`:{listed}")


class Proposal(NamedTuple):
    """A config, and what making it live would change."""

    config: Config
    plan: Plan
    over: Pointer
    live: Config
    rollback: bool = False


def propose(stack: Stack, config: Config | None) -> Proposal:
    """Changes nothing. With None, it proposes the config that was live before the last `apply`."""
    store = stack.live_config
    pointer = store.pointer()
    if config is None and not pointer.earlier:
        raise FactbusError("nothing to roll back: no config has been applied since the last deploy")
    if config and config_key(config) == pointer.deployed:
        deployed = config  # so that applying it restores a stored copy that was deleted
    else:
        deployed = _stored(stack, pointer.deployed, "deployed")
    wanted = config or _stored(stack, pointer.earlier[0], "earlier")
    try:
        live = store.get(fresh=True).config
    except NoConfigError:
        live = deployed
    plan = plan_apply(wanted, live, deployed, pointer.layout)
    return Proposal(wanted, plan, pointer, live, rollback=config is None)


def _stored(stack: Stack, key: str, which: str) -> Config:
    try:
        return stack.live_config.read(key)
    except (BlobError, ValueError):
        advice = (
            "use the release of factbus that the stack runs, apply that very config to restore it, "
            "or deploy a changed one"
        )
        raise FactbusError(f"nothing was applied: the {which} config cannot be read; {advice}") from None


def commit(stack: Stack, proposal: Proposal) -> None:
    if proposal.plan.refused:
        raise NeedsDeployError(proposal.plan.refused)
    before = proposal.over
    key = stack.live_config.store(proposal.config)
    if key == before.live and not proposal.rollback:
        return
    after = before.applying(key, stack.now())
    if proposal.rollback:
        after = replace(after, earlier=before.earlier[1:])
    retire_removed(stack, proposal.live.consumers, proposal.config)
    if not stack.live_config.point(after, over=before):
        raise FactbusError("nothing was applied: the live config changed meanwhile; run it again")


def apply_config(stack: Stack, config: Config) -> Plan:
    proposal = propose(stack, config)
    commit(stack, proposal)
    return proposal.plan

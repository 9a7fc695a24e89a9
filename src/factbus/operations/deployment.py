"""What a deploy does besides making resources: it installs its config, and a first signing key."""

import secrets
from collections.abc import Iterable

from factbus.aws.live_config import NoConfigError, Pointer
from factbus.aws.stack import Stack
from factbus.domain.config import Config
from factbus.domain.layout import plan_layout
from factbus.domain.names import DEFAULT_SIGNING_SECRET
from factbus.domain.signing import signing_secret


def new_signing_secret() -> str:
    return signing_secret(secrets.token_urlsafe(24))


def install(stack: Stack, config: Config) -> None:
    """Supersedes every earlier `apply`, and leaves none to roll back to."""
    stack.secrets.put(DEFAULT_SIGNING_SECRET, new_signing_secret(), overwrite=False)
    key = stack.live_config.store(config)
    while True:
        try:
            before = stack.live_config.pointer()
        except NoConfigError:
            before = None
        if before:
            retire_removed(stack, _consumers_so_far(stack, before), config)
        fallback = before.live if before else None
        pointer = Pointer(
            live=key, deployed=key, layout=plan_layout(config), at=stack.now(), fallback=fallback
        )
        if stack.live_config.point(pointer, over=before):
            return


def retire_removed(stack: Stack, before: Iterable[str], config: Config) -> None:
    """Do this before the config goes live: the marks are how the sweep finds their open deliveries."""
    for name in before:
        if name not in config.consumers:
            stack.marks.set("retired", name, stack.now())


def _consumers_so_far(stack: Stack, pointer: Pointer) -> Iterable[str]:
    try:
        return stack.live_config.get(fresh=True).config.consumers
    except NoConfigError:  # a deploy is the way out of that, so it must not fail on it
        return pointer.layout.queues

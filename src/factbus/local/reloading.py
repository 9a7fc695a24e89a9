"""Keeps a local stack's live config the same as its folder."""

import os
import shlex
from collections.abc import Callable

from factbus.aws.stack import Stack
from factbus.config import load_config
from factbus.domain.layout import Layout, plan_layout
from factbus.errors import FactbusError
from factbus.local.stack import EmulatedStack, LocalStack
from factbus.operations.apply import apply_config, propose


def keep_up_to_date(local: EmulatedStack, say: Callable[[str], None]) -> None:
    """Announces the stack as ready, then applies each save until interrupted."""
    from watchfiles import watch

    environment = local.process_env()
    os.environ.clear()
    os.environ.update(environment)
    layout = plan_layout(local.deployed_config)
    # The watch begins with its first round, and a quiet round ends too.
    saves = watch(local.config_folder, recursive=False, rust_timeout=200, yield_on_timeout=True)
    next(saves)
    # A deploy of an unchanged config does not undo what was applied in an earlier run.
    layout = _apply(local, layout, say)
    local.write_env_file()
    say(f"Ready: {local.names.bus} at {local.env['AWS_ENDPOINT_URL']}. In another terminal:")
    say(f"  set -a; . {shlex.quote(str(local.env_file))}; set +a")
    for changes in saves:
        if isinstance(local, LocalStack) and not local.emulator.running:
            raise FactbusError(f"the emulator stopped: see {local.emulator.log}")
        if any(path.endswith((".yaml", ".yml")) for _, path in changes):
            layout = _apply(local, layout, say)


def _apply(local: EmulatedStack, layout: Layout, say: Callable[[str], None]) -> Layout:
    """Returns the layout that is deployed afterwards."""
    try:
        config = load_config(local.config_folder, warn=lambda warning: say(f"warning: {warning}"))
        if plan_layout(config) != layout or propose(Stack.connect(), config).plan.refused:
            say("This changes the stack's resources: deploying.")
            local.deploy()
            config = local.deployed_config
            layout = plan_layout(config)
        apply_config(Stack.connect(), config)
        say(f"Applied config {config.version}.")
    except FactbusError as error:
        say(f"{error}\nThe stack keeps the config that it had.")
    return layout

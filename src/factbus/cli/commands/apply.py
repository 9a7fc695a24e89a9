from typing import Annotated

import typer
from msgspec.structs import asdict

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, ConfigFolder, DryRun, Stage
from factbus.cli.output import console, plain, print_json
from factbus.config import load_config
from factbus.domain.config_changes import Plan
from factbus.operations.apply import NeedsDeployError, commit, propose

_STYLES = {"added": "green", "removed": "red", "changed": "yellow"}


def command(
    config: ConfigFolder = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Go back to the config before.")] = False,
    dry_run: DryRun = False,
    _: Annotated[bool, typer.Option("--yes", "-y", hidden=True)] = False,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Check the config, show what changes, and make it live within 5 seconds, with no deploy."""
    wanted = None if rollback else load_config(config, warn=_warn)
    stack = Stack.connect(stage)
    proposal = propose(stack, wanted)
    plan, version = proposal.plan, proposal.config.version
    if not as_json:
        _show(plan)
    if plan.refused:
        raise NeedsDeployError(plan.refused)
    if not dry_run:
        commit(stack, proposal)
    if as_json:
        changes = list(map(asdict, plan.changes))
        print_json({"version": version, "applied": not dry_run, **asdict(plan), "changes": changes})
    elif not plan.changes:
        console.print(f"No change: config {version} is live.")
    else:
        console.print(
            f"Config {version} " + ("was not applied: this is a dry run." if dry_run else "is live.")
        )


def _warn(warning: str) -> None:
    typer.echo(f"warning: {warning}", err=True)


def _show(plan: Plan) -> None:
    for change in plan.changes:
        console.print(f"{change.action:<8}{plain(change.subject)}", style=_STYLES[change.action])
        for line in change.lines:
            console.print(f"          {plain(line)}", soft_wrap=True)
    for title, notes in (("warning", plan.warnings), ("waits for a deploy", plan.waiting)):
        for note in notes:
            console.print(f"{title}: {note}", style="yellow", soft_wrap=True)

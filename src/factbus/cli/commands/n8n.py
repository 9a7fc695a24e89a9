"""`factbus n8n`"""

from pathlib import Path
from typing import Annotated

import typer

from factbus.aws.stack import Stack
from factbus.cli.options import AsJson, ConfigFolder, Stage
from factbus.cli.output import plain, print_json, print_table
from factbus.config import find_folder, load_config
from factbus.errors import FactbusError
from factbus.n8n.access import operator_api, operator_key
from factbus.n8n.importing import Import, Imported, read_draft
from factbus.n8n.listing import list_workflows
from factbus.n8n.templates import write_templates

command = typer.Typer(no_args_is_help=True, help="Keep the registry in step with n8n.")


@command.command("import")
def import_(
    url: Annotated[str | None, typer.Option(help="n8n's address. Default: n8n.base_url.")] = None,
    tag: Annotated[str | None, typer.Option(help="Only the workflows with this tag.")] = None,
    shadow: Annotated[bool, typer.Option("--shadow", help="Add new entries in `mode: shadow`.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    config: ConfigFolder = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """Write or update workflow-registry.yaml from a live n8n, and say what each workflow still needs.

    The API key is N8N_API_KEY, or else the secret that n8n.api_key_secret names.
    """
    folder = find_folder(config)
    draft = read_draft(folder)
    shared = draft.settings.n8n
    base_url = (url or shared.base_url or "").rstrip("/")
    if not base_url:
        raise FactbusError("pass --url, or set `base_url` under `n8n:` in settings.yaml")
    secret = shared.api_key_secret if shared.base_url in (None, base_url) else None
    workflows = operator_api(base_url, operator_key(secret, lambda: Stack.connect(stage))).workflows(tag)
    results = Import(folder, draft, base_url, shadow=shadow).run(workflows, save=not dry_run, whole=not tag)
    if as_json:
        print_json([each._asdict() | {"needs": [n._asdict() for n in each.needs]} for each in results])
    else:
        _print_import(results, dry_run)


@command.command("list")
def list_(
    offline: Annotated[
        bool, typer.Option("--offline", help="Read the config folder; show no health.")
    ] = False,
    config: ConfigFolder = None,
    stage: Stage = None,
    as_json: AsJson = False,
) -> None:
    """List the registered workflows, with their events, health, last execution and failure rate."""
    from factbus.health.overview import overview

    if offline:
        listed = list_workflows(load_config(config))
    else:
        stack = Stack.connect(stage)
        listed = list_workflows(stack.live_config.get().config, overview(stack).consumers)
    if as_json:
        print_json(listed)
        return
    print_table(
        ("Workflow", "Trigger", "Events", "SLA", "Health", "Last execution", "Failures", "Description"),
        (
            (
                each.name,
                each.trigger + " (shadow)" * (each.mode == "shadow"),
                ", ".join(each.events),
                each.sla_seconds and f"{each.sla_seconds:g} s",
                each.health,
                each.last_execution and f"{each.last_execution} {each.last_status}",
                None if each.failure_rate is None else f"{each.failure_rate:.1%}",
                each.description,
            )
            for each in listed
        ),
    )


@command.command()
def workflows(folder: Annotated[Path, typer.Argument(help="Where to write them.")] = Path("n8n")) -> None:
    """Write the receiver, publisher and shadow workflows, for n8n's Import from File."""
    for path in write_templates(folder):
        print(plain(path))


def _print_import(results: list[Imported], dry_run: bool) -> None:
    for each in results:
        print(f"{each.name} ({each.trigger}): {each.change}")
        for message in ["add a route (below)"] * bool(each.route) + [need.message for need in each.needs]:
            print(f"  - {plain(message)}")
    if stubs := [each.route for each in results if each.route]:
        print(
            "\nPaste under `routes:` in routing-rules.yaml, and name each one's events:\n", *stubs, sep="\n"
        )
    added, updated = (sum(each.change == change for each in results) for change in ("added", "updated"))
    print(f"\n{added} added, {updated} updated." + " Nothing was written." * dry_run)

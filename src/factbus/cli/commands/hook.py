"""`factbus hook`. A quick command: see `factbus.cli.quick` before adding an import."""

from __future__ import annotations

import sys

from factbus.errors import FactbusError
from factbus.producing.destination import Destination
from factbus.producing.envelope import completed
from factbus.producing.plain import plain_detail
from factbus.producing.spool import Spool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Annotated

    import typer

    from factbus.cli import options


def command(
    tool: Annotated[str, typer.Argument(metavar="claude-code|git", help="The tool that calls the hook.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="From git's hooks: commit, conflict, branch REF or push REF.")
    ] = None,
    *,
    snippet: Annotated[bool, typer.Option("--snippet", help="Print what installs the hook.")] = False,
    include_text: Annotated[
        bool, typer.Option("--include-text", help="Also send Claude Code's messages and error details.")
    ] = False,
    stage: options.Stage = None,
    region: Annotated[str | None, typer.Option(help="The stack's AWS region.")] = None,
    profile: Annotated[
        str | None, typer.Option(help="The AWS profile. Keys and endpoints in the environment are ignored.")
    ] = None,
    endpoint: Annotated[str | None, typer.Option(help="An AWS endpoint, such as LocalStack's.")] = None,
    env_file: Annotated[
        str | None, typer.Option(help="The env file of `factbus dev`, in place of the four above.")
    ] = None,
) -> None:
    """Turn a Claude Code or git hook into a spooled event. It never fails the tool that calls it."""
    if tool not in ("claude-code", "git"):
        raise FactbusError(f"no hook for {tool!r}: choose claude-code or git")
    pins = {"stage": stage, "region": region, "profile": profile, "endpoint": endpoint, "env_file": env_file}
    if snippet:
        from factbus.producing.hooks.snippets import snippet_for

        text, warning = snippet_for(tool, pins, include_text=include_text)
        print(text)
        if warning:
            print(f"factbus: {warning}", file=sys.stderr)
        return
    try:
        if fields := _fields(tool, arguments or [], include_text):
            detail = completed(fields, source=tool)
            Spool(Destination.current(**pins)).append([plain_detail(detail) or _checked(detail)])
    except Exception as error:  # a hook's failure must not become the tool's
        print(f"factbus: no event from this {tool} hook: {error}", file=sys.stderr)


def _fields(tool: str, arguments: list[str], include_text: bool) -> dict[str, object] | None:
    if tool == "git":
        from factbus.producing.hooks import git

        return git.event_of(arguments)
    from factbus.producing.hooks import claude_code

    return claude_code.event_of(claude_code.read_input(sys.stdin.fileno()), include_text=include_text)


def _checked(detail: dict[str, object]) -> bytes:
    from factbus.domain import jsontext
    from factbus.domain.event import Event

    return jsontext.dumps(Event.parse(detail).detail())

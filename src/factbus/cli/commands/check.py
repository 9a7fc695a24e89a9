"""`factbus check`"""

import sys
from pathlib import Path

import typer

from factbus.cli.options import AsJson, ConfigFolder
from factbus.cli.output import plain, print_json
from factbus.config import Finding, check_folder, find_folder
from factbus.config.machine_file import check_machine
from factbus.config.problems import Report
from factbus.domain.builtin_types import BUILTIN_TYPES


def command(config: ConfigFolder = None, as_json: AsJson = False) -> None:
    """Validate the config offline. Each error gives its file, its line and the fix."""
    folder = find_folder(config)
    report = _with_machine(folder, check_folder(folder))
    if as_json:
        print_json(
            {
                "valid": report.config is not None,
                "folder": str(folder),
                "version": report.config.version if report.config else None,
                "errors": list(map(_fields, report.errors)),
                "warnings": list(map(_fields, report.warnings)),
            }
        )
    else:
        for level, findings in (("warning", report.warnings), ("error", report.errors)):
            for finding in findings:
                print(f"{level}: {finding}", file=sys.stderr)
        if loaded := report.config:
            own = sum(
                len(each.types) for name, each in loaded.categories.items() if name not in BUILTIN_TYPES
            )
            print(
                f"{plain(folder)} is valid (version {loaded.version}). "
                f"Event types: {own}. Routes: {len(loaded.routes)}. Consumers: {len(loaded.consumers)}."
            )
    if report.errors:
        raise typer.Exit(1)


def _with_machine(folder: Path, report: Report) -> Report:
    _, errors, warnings = check_machine(folder, report.config)
    return Report(None if errors else report.config, report.errors + errors, report.warnings + warnings)


def _fields(finding: Finding) -> dict[str, object]:
    return vars(finding) | {"file": str(finding.file)}

"""Reads the files, runs every check, and gives each problem its file and line."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from factbus.config.checks import run_checks
from factbus.config.draft import Draft
from factbus.config.folder import FILES, file_of, find_folder
from factbus.config.problems import ConfigError, Finding, Problem, Report
from factbus.config.yaml_file import YamlFile
from factbus.domain.config import Config


def load_config(
    folder: Path | None = None,
    environ: Mapping[str, str] = os.environ,
    *,
    warn: Callable[[str], object] = lambda _: None,
) -> Config:
    """Whoever makes a config live passes `warn`, which is told each warning."""
    report = check_folder(folder, environ)
    for warning in report.warnings:
        warn(str(warning))
    if report.config is None:
        count = len(report.errors)
        raise ConfigError(f"the config has {count} error{'s' * (count != 1)}:", report.errors)
    return report.config


def check_folder(folder: Path | None = None, environ: Mapping[str, str] = os.environ) -> Report:
    folder = find_folder(folder)
    files = {section: YamlFile(file_of(folder, section), environ) for section in FILES}
    if not files["settings"].path.exists():
        files["settings"].errors.clear()
    draft = Draft({section: file.value for section, file in files.items()})
    problems = [*draft.problems, *_checked(draft)]
    if files["settings"].errors:
        problems = [each for each in problems if not _is_of_a_default_address(each, files["consumers"].value)]
    errors = [error for file in files.values() for error in file.errors]
    errors += _located((each for each in problems if not each.warning), files)
    # A draft with holes would be warned of what is only missing from it.
    whole = not draft.unread and not draft.problems
    warnings = _located((each for each in problems if each.warning and whole), files)
    return Report(None if errors else draft.config, _in_order(errors), _in_order(warnings))


def _checked(draft: Draft) -> Iterable[Problem]:
    names = [route.name for route in draft.config.routes]
    for problem in run_checks(draft.config):
        if problem.path[:2] in draft.unread or (problem.rests_on,) in draft.unread:
            continue
        match problem.path:
            case ("routes", route, *rest):
                position = draft.route_positions[route if isinstance(route, int) else names.index(route)]
                yield replace(problem, path=("routes", position, *rest))
            case _:
                yield problem


def _is_of_a_default_address(problem: Problem, registry: Any) -> bool:
    """One fault in the settings' base URL would otherwise be repeated for each consumer with a `path`."""
    match problem.path:
        case ("consumers", name, "url" | "path"):
            return "path" in registry["consumers"][name]
    return False


def _located(problems: Iterable[Problem], files: dict[str, YamlFile]) -> list[Finding]:
    findings = []
    for problem in problems:
        section, *rest = problem.path
        file = files[str(section)]
        if section == "settings":  # its keys stand at the top of the file
            place = tuple(rest)
        else:
            place = tuple(rest[1:]) if rest[:1] == [".."] else problem.path
        line = file.line_of(place)
        if (file.readable or not file.errors) and line not in file.unfilled_lines:
            label = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
            message = f"{label.lstrip('.') or section}: {problem.message}"
            findings.append(Finding(file.path, line, message, problem.suggestion))
    return findings


def _in_order(findings: list[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(dict.fromkeys(findings), key=lambda each: (each.file, each.line)))

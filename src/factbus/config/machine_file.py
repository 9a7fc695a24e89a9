"""Reads machine.yaml, which stands beside the config and is never deployed or applied."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from factbus.config.entries import validated
from factbus.config.problems import ConfigError, Finding, Problem
from factbus.config.yaml_file import YamlFile
from factbus.domain.config import Config
from factbus.domain.config.machine import Machine
from factbus.domain.config.routes import glob_matches
from factbus.domain.spelling import did_you_mean


class MachineReport(NamedTuple):
    machine: Machine
    errors: tuple[Finding, ...] = ()
    warnings: tuple[Finding, ...] = ()
    """What it declares in vain. That stops nothing, as the registry may change without this machine."""


def load_machine(folder: Path) -> Machine:
    """A machine without the file declares nothing."""
    report = check_machine(folder)
    if report.errors:
        raise ConfigError("machine.yaml has errors:", report.errors)
    return report.machine


def check_machine(folder: Path, config: Config | None = None) -> MachineReport:
    """With `config`, it warns of the consumers and event types that it names and the config lacks."""
    paths = [path for path in (folder / "machine.yaml", folder / "machine.yml") if path.exists()]
    if not paths:
        return MachineReport(Machine())
    if len(paths) > 1:
        raise ConfigError(f"{folder} holds both machine.yaml and machine.yml; remove one")
    file = YamlFile(paths[0], os.environ)
    raw = {} if file.value is None else file.value
    if isinstance(raw, dict):
        raw = {key: value for key, value in raw.items() if not key.startswith("x-")}
    problems: list[Problem] = []
    machine = validated(Machine, raw, (), problems) or Machine()
    return MachineReport(
        machine,
        errors=(*file.errors, *(_located(file, each) for each in problems)),
        warnings=tuple(_located(file, each) for each in _strangers(machine, config)) if config else (),
    )


def place_of(folder: Path, declared: str) -> Path:
    """A relative path starts at the config folder, wherever the worker was started."""
    return (folder / Path(declared).expanduser()).absolute()


def _strangers(machine: Machine, config: Config) -> Iterator[Problem]:
    for kind, names in (("conductor", machine.conductors), ("action", machine.actions)):
        known = [name for name, consumer in config.consumers.items() if consumer.type == kind]
        for name in (name for name in names if name not in known):
            advice = did_you_mean(name, known) or f"add it there, with `type: {kind}`"
            yield Problem((f"{kind}s", name), f"workflow-registry.yaml has no {kind} of this name", advice)
    for name, conductor in machine.conductors.items():
        for at, operation in enumerate(conductor.operations):
            for glob in operation.match.events if operation.match else ():
                if not any(glob_matches(glob, each) for each in config.event_types):
                    place = ("conductors", name, "operations", at, "match", "events")
                    advice = did_you_mean(glob, config.event_types)
                    yield Problem(place, f"{glob} matches no event type", advice)


def _located(file: YamlFile, problem: Problem) -> Finding:
    label = ".".join(map(str, problem.path)) or "the file"
    return Finding(file.path, file.line_of(problem.path), f"{label}: {problem.message}", problem.suggestion)

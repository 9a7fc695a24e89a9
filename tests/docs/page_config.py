"""The config that a reader has after adding a page's YAML examples to the starter."""

import json
import re

import yaml

from factbus.config.folder import FILES
from factbus.config.yaml_file import YamlFile
from factbus.domain.config.machine import Machine
from factbus.domain.config.settings import Settings
from factbus.shipped import shipped

_FILES = FILES | {"machine": "machine.yaml"}
_ANY_CONSUMER = {"type": "webhook", "url": "https://consumers.example", "clearance": ["security"]}


def write_page_config(page, folder, **more_consumers):
    """A consumer that an example only names gets a stand-in."""
    folder.mkdir()
    files = {section: _read(shipped("config") / name) for section, name in FILES.items()}
    routes = {each["name"]: each for each in files["routes"]["routes"]}
    for text in filter(_is_ours, page.blocks("yaml")):
        (folder / "example").write_text(text, encoding="utf-8")
        for section, part in _sections(_read(folder / "example")):
            if section == "routes":
                routes |= {each["name"]: each for each in part["routes"]}
            else:
                files[section] = _merged(files.get(section), part)
    files["routes"]["routes"] = list(routes.values())
    named = {name: _ANY_CONSUMER for route in routes.values() for name in route["to"]}
    files["consumers"]["consumers"] = named | more_consumers | files["consumers"]["consumers"]
    for section, document in files.items():
        (folder / _FILES[section]).write_text(json.dumps(document, indent=1))
    return folder


def _is_ours(text):
    """Another program's file says so in its first line, and need only be YAML."""
    yaml.safe_load(text)
    named = re.match(r"# \S*?([\w.-]+\.ya?ml)", text)
    return not named or named[1] in _FILES.values()


def _read(path):
    file = YamlFile(path, {})
    assert file.errors == []
    return file.value


def _sections(example):
    """An example may be a piece of a file: some routes, or some consumers."""
    if isinstance(example, list):
        example = {"routes": example}
    for key, value in example.items():
        if key in ("categories", "routes", "consumers"):
            yield key, {key: value}
        elif key in Settings.model_fields:
            yield "settings", {key: value}
        elif key in Machine.model_fields:
            yield "machine", {key: value}
        else:
            yield "consumers", {"consumers": {key: value}}


def _merged(old, new):
    """An example adds to an entry, unless it makes it one of another type."""
    if not (isinstance(old, dict) and isinstance(new, dict)) or old.get("type") != new.get("type"):
        return new
    return old | {key: _merged(old.get(key), value) for key, value in new.items()}

"""Writes a new project: the starter config, its editor schemas, sample events and cdk.json."""

import json
from pathlib import Path

from factbus.config.editor_schemas import FILE_SCHEMAS, editor_schema
from factbus.shipped import shipped

_IGNORED = ("cdk.out/", ".factbus/", "conductor-state.json*", "memory.sqlite3")


def write_project(folder: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files that it wrote, and those that were already there and were left alone."""
    written, kept = [], []
    for name, text in _files().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
            written.append(path)
        except FileExistsError:
            kept.append(path)
    return written, kept


def _files() -> dict[str, str]:
    files = {"cdk.json": _json({"app": "factbus synth"}), ".gitignore": "\n".join([*_IGNORED, ""])}
    for name in FILE_SCHEMAS:
        schema = f"schemas/{name}.json"
        starter = (shipped("config") / f"{name}.yaml").read_text(encoding="utf-8")
        files[f"config/{name}.yaml"] = f"# yaml-language-server: $schema={schema}\n{starter}"
        files[f"config/{schema}"] = _json(editor_schema(name))
    for sample in sorted(shipped("events").glob("*.json")):
        files[f"events/{sample.name}"] = sample.read_text(encoding="utf-8")
    return files


def _json(document: object) -> str:
    return json.dumps(document, indent=2) + "\n"

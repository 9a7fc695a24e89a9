"""Edits workflow-registry.yaml, and leaves its comments, order and layout as they are."""

import codecs
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent

from factbus.errors import FactbusError
from factbus.machine.disk import replace_file

_EMPTY = "consumers:\n"


class RegistryFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._before = path.read_bytes() if path.exists() else b""
        self._yaml = YAML()
        self._yaml.preserve_quotes, self._yaml.width = True, 10_000
        self._yaml.representer.add_representer(type(None), _null)
        try:
            text = self._before.decode("utf-8-sig").replace("\r\n", "\n")
            self._document = self._yaml.load(text) or self._yaml.load(f"{text.rstrip()}\n{_EMPTY}".lstrip())
        except (UnicodeDecodeError, YAMLError) as error:
            raise FactbusError(f"{path} cannot be edited: {error}") from None
        if not self._document.get("consumers"):
            self._document["consumers"] = CommentedMap()
        self._yaml.explicit_start = "---" in text.splitlines()
        self._copy_indentation(text)

    def written(self, name: str) -> Mapping[str, Any]:
        """An entry as the file has it, with no variable filled in."""
        entry: Mapping[str, Any] = self._entries()[self._key(name)]
        return entry

    def set(self, name: str, fields: Mapping[str, object]) -> None:
        """Adds the entry if it is new."""
        is_new = self._key(name) not in self._entries()
        entry = self._entries().setdefault(self._key(name), CommentedMap())
        for key, value in fields.items():
            text = value.replace("${", "$${") if isinstance(value, str) else value
            if is_new or key in entry:
                entry[key] = text
            else:
                # Not at the end: the next entry's comment hangs on this one's last line.
                entry.insert(len(list(entry.non_merged_items())) - 1, key, text)

    def save(self) -> None:
        stream = io.StringIO(newline="\r\n" if b"\r\n" in self._before else "\n")
        self._yaml.dump(self._document, stream)
        mark = codecs.BOM_UTF8 if self._before.startswith(codecs.BOM_UTF8) else b""
        replace_file(self._path.resolve(), mark + stream.getvalue().encode())

    def _entries(self) -> Any:
        return self._document["consumers"]

    def _key(self, name: str) -> object:
        """A name made of digits may have been read as a number."""
        return next((key for key in self._entries() if str(key) == name), name)

    def _copy_indentation(self, text: str) -> None:
        entries = self._entries()
        step = (entries.lc.col if entries and not entries.fa.flow_style() else 0) or 2
        _, sequence, offset = load_yaml_guess_indent(text)
        self._yaml.indent(mapping=step, sequence=sequence if offset is not None else None, offset=offset)


def _null(representer: Any, _: None) -> Any:
    return representer.represent_scalar("tag:yaml.org,2002:null", "null")

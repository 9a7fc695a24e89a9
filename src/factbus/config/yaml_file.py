"""Reads one YAML file into JSON values, and remembers the line of each.

It builds on the parser's events, not on `yaml.load`, which follows YAML 1.1, lets a repeated key
win silently, forgets lines, and puts no bound on aliases.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from factbus.config.pasting import in_curly_quotes, pasted_fault
from factbus.config.problems import Finding, Place
from factbus.config.scalars import filled, typed

LARGEST = 8 * 1024 * 1024
"""Bytes of a file, and also of what its aliases expand to."""
DEEPEST = 100
_NODE_BYTES = 16
_Parser = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_SYNTAX_ADVICE = "indent with spaces, and put quotes around text that holds any of : # * { } [ ]"


@dataclass(slots=True)
class _Node:
    value: Any
    line: int
    size: int = _NODE_BYTES
    height: int = 0
    children: dict[str | int, tuple[int, "_Node"]] = field(default_factory=dict)


class _UnreadableError(Exception):
    """Its arguments are the line, the message and the suggestion."""


class YamlFile:
    def __init__(self, path: Path, environ: Mapping[str, str]) -> None:
        self.path = path
        self.errors: list[Finding] = []
        self.unfilled_lines: set[int] = set()
        self.readable = False
        self._environ = environ
        self._anchors: dict[str, _Node] = {}
        self._root = _Node(None, 1)
        try:
            self._root = self._read()
            self.readable = True
        except _UnreadableError as error:
            self._complain(*error.args)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            start = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
            fault = (line, f"not valid YAML: {error.problem}{start}", _SYNTAX_ADVICE)
            self._complain(*(pasted_fault(path.read_bytes(), line) or fault))
        except yaml.reader.ReaderError as error:
            line = path.read_bytes().count(b"\n", 0, error.position) + 1
            self._complain(line, f"not UTF-8 text ({error.reason})", "save the file as UTF-8")
        except OSError as error:
            self._complain(1, f"cannot be read: {error.strerror}", "`factbus init DIR` writes a starter")

    @property
    def value(self) -> Any:
        return self._root.value

    def line_of(self, place: Place) -> int:
        """The line of as much of the place as the file has."""
        line, node = self._root.line, self._root
        for step in place:
            line, node = node.children.get(step) or node.children.get(str(step)) or (line, node)
        return line

    def _complain(self, line: int, message: str, suggestion: str) -> None:
        self.errors.append(Finding(self.path, line, message, suggestion))

    def _read(self) -> _Node:
        with self.path.open("rb") as file:
            content = file.read(LARGEST + 1)
        if len(content) > LARGEST:
            raise _UnreadableError(1, f"is larger than the limit of {LARGEST} bytes", "shorten it")
        root = _Node(None, 1)
        events = yaml.parse(content, _Parser)
        for event in events:
            if isinstance(event, yaml.NodeEvent):
                node = self._node(event, events, 0)
                if node.value is not None and root.value is not None:
                    raise _UnreadableError(node.line, "a second YAML document starts", "remove the ---")
                root = root if node.value is None else node
        return root

    def _node(self, event: Any, events: Iterator[Any], depth: int) -> _Node:
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _UnreadableError(line, f"*{event.anchor} names no earlier anchor", "quote a glob")
            return self._anchors[event.anchor]
        if event.tag not in (None, "!", "tag:yaml.org,2002:str"):
            raise _UnreadableError(line, f"the tag {event.tag} is not supported", "remove it, or add quotes")
        if isinstance(event, yaml.ScalarEvent):
            node = _Node(self._scalar(event, line), line, _NODE_BYTES + len(event.value))
        else:
            node = self._collection(isinstance(event, yaml.MappingStartEvent), line, events, depth)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any, line: int) -> object:
        plain = not event.style and not event.tag
        if plain and in_curly_quotes(event.value):
            self._complain(line, "YAML takes curly quotes for part of the text", 'use straight ones: "')
        if "${" not in event.value:
            return typed(event.value) if plain else event.value

        def complain(message: str, suggestion: str) -> None:
            self.unfilled_lines.add(line)
            self._complain(line, message, suggestion)

        text = filled(event.value, self._environ, complain)
        # A variable gives a number or a boolean only if that loses nothing of its spelling.
        return typed(text) if plain and str(typed(text)).lower() == text else text

    def _collection(self, mapping: bool, line: int, events: Iterator[Any], depth: int) -> _Node:
        node = _Node(None, line)
        while not isinstance(event := next(events), yaml.CollectionEndEvent):
            at = event.start_mark.line + 1
            if depth + node.height > DEEPEST:
                break
            key = self._key(event, node) if mapping else len(node.children)
            child = self._node(next(events) if mapping else event, events, depth + 1)
            node.children[key] = (at, child)
            node.size += child.size + len(str(key))
            node.height = max(node.height, child.height + 1)
            if node.size > LARGEST:
                raise _UnreadableError(at, f"expands past the limit of {LARGEST} bytes", "use fewer aliases")
        if depth + node.height > DEEPEST:
            raise _UnreadableError(line, f"is nested deeper than the limit of {DEEPEST} levels", "flatten it")
        self._merge(node)
        values = {key: child.value for key, (_, child) in node.children.items()}
        node.value = values if mapping else list(values.values())
        return node

    def _key(self, event: Any, mapping: _Node) -> str:
        line = event.start_mark.line + 1
        if not isinstance(event, yaml.ScalarEvent):
            raise _UnreadableError(line, "a key must be plain text", _SYNTAX_ADVICE)
        if event.value in mapping.children:
            first = mapping.children[event.value][0]
            self._complain(line, f"the key {event.value} is repeated", f"merge it with that on line {first}")
        return str(event.value)

    def _merge(self, mapping: _Node) -> None:
        if "<<" not in mapping.children:
            return
        line, merged = mapping.children.pop("<<")
        listed = isinstance(merged.value, list)
        for source in [child for _, child in merged.children.values()] if listed else [merged]:
            if not isinstance(source.value, dict):
                raise _UnreadableError(line, "<< merges only mappings", "point it at a mapping's anchor")
            for key, child in source.children.items():
                mapping.children.setdefault(key, child)

"""What a YAML scalar means: its `${VARIABLES}`, and its type by YAML 1.2's core schema."""

import math
import re
from collections.abc import Callable, Mapping

_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-((?:(?!\$\{)[^}])*))?\})?")
_WORDS: dict[str, bool | None] = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,4000}")
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]{1,64}|0o[0-7]{1,64}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")


def typed(text: str) -> object:
    """An unquoted scalar. `on`, `no`, `12:30` and dates stay text, as does a number that JSON lacks."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _OTHER_BASE.fullmatch(text):
        return int(text, 0)
    return float(text) if _FLOAT.fullmatch(text) and math.isfinite(float(text)) else text


def filled(text: str, environ: Mapping[str, str], complain: Callable[[str, str], None]) -> str:
    """As in a shell, a default also replaces an empty value. `$${` is a literal `${`."""

    def value_of(found: re.Match[str]) -> str:
        value = looked_up(found)
        # A base URL is often exported with a closing slash, and `//webhook` is another path.
        return value.removesuffix("/") if "://" in value and text.startswith("/", found.end()) else value

    def looked_up(found: re.Match[str]) -> str:
        name, default = found.groups()
        if found[0] == "$${":
            return "${"
        if name is None:
            complain("${ starts no variable", "write ${NAME} or ${NAME:-default}, or $${ for the text itself")
        elif default is not None:
            return environ.get(name) or default
        elif name in environ:
            return environ[name]
        else:
            complain(f"the variable {name} is not set", f"export it, or write ${{{name}:-default}}")
        return found[0]

    return _VARIABLE.sub(value_of, text)

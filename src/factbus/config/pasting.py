"""What text brings along from a web page or a chat, which is hard to see and which YAML misreads."""

import re

_CURLY_QUOTED = re.compile("[\u201c\u201e][^\u201c\u201d]*[\u201c\u201d]|\u2018[^\u2019]*\u2019")
_FAULTS = (
    (re.compile(rb"^```"), "a Markdown fence is not YAML", "remove this line, and the closing one"),
    (re.compile(rb"^ *\t\s*[^\s#]"), "a tab cannot indent YAML", "indent with spaces"),
    (
        re.compile(rb"^[ -]*(?:[\w.-]+:)?\xc2\xa0"),
        "a no-break space stands where YAML needs a space",
        "replace each with a plain space",
    ),
)


def pasted_fault(content: bytes, failed_line: int) -> tuple[int, str, str] | None:
    """The line, message and suggestion that explain a syntax error. The parser often fails lines later."""
    for number, line in enumerate(content.splitlines()[:failed_line], start=1):
        for pattern, message, suggestion in _FAULTS:
            if pattern.match(line):
                return number, message, suggestion
    return None


def in_curly_quotes(text: str) -> bool:
    """A filter or a scrub path in them would match nothing, in silence."""
    return _CURLY_QUOTED.fullmatch(text) is not None

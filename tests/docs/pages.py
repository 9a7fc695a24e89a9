"""The manual's pages, and the examples, links and headings in them."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Page:
    path: Path

    @property
    def name(self):
        return str(self.path.relative_to(CHECKOUT))

    def blocks(self, language):
        return [each.content for each in self._tokens if each.type == "fence" and each.info == language]

    @property
    def code_spans(self):
        return [each.content for each in self._inline if each.type == "code_inline"]

    @property
    def links(self):
        return [link for each in self._inline if (link := each.attrGet("href") or each.attrGet("src"))]

    @property
    def anchors(self):
        """As GitHub makes them of the headings."""
        tokens = self._tokens
        titles = (tokens[at + 1].content for at, each in enumerate(tokens) if each.type == "heading_open")
        return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}

    @cached_property
    def _tokens(self):
        return MarkdownIt().enable("table").parse(self.path.read_text(encoding="utf-8"))

    @property
    def _inline(self):
        return [child for token in self._tokens for child in token.children or ()]


PAGES = [
    Page(path) for glob in ("*.md", "docs/*.md", "examples/*/*.md") for path in sorted(CHECKOUT.glob(glob))
]


def for_each(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)

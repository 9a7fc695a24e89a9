"""Each `factbus` and `make` command in the manual is one that exists, with the options that it is given."""

import re
import shlex
from contextlib import suppress

import pytest
import typer

from factbus.cli.app import build_app
from tests.docs.pages import CHECKOUT, PAGES, for_each

_CALL = re.compile(r"(?:^|[|&;(] ?|=\S* )\s*(?:\S*/bin/)?factbus +(.*)")


@pytest.fixture(scope="module")
def cli():
    return typer.main.get_command(build_app())


def calls_in(script):
    """The words of each call. Brackets mark words that are optional."""
    for line in script.replace("\\\n", " ").splitlines():
        while found := _CALL.search(line):
            line = found[1]
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = []
            for word in lexer:
                if word[0] in "|&;<>)":
                    break
                words.append(word.strip("[]"))
            yield words


def parse(command, words):
    """As the CLI would, short of running it."""
    while hasattr(command, "commands") and words and not words[0].startswith("-"):
        command, words = command.commands[words[0]], words[1:]
    if words[:1] and words[0].endswith("-completion"):  # parsing it would install it
        assert any(words[0] in each.opts for each in command.params)
        return
    command.no_args_is_help = False
    with suppress(typer.Exit):  # --help and --version
        command.make_context("factbus", words)


@for_each(PAGES)
def test_every_call_parses(cli, page):
    for script in page.blocks("sh"):
        for words in calls_in(script):
            parse(cli, words)
    for span in page.code_spans:
        for words in calls_in(span):
            with suppress(typer.BadParameter):  # a sentence may leave out an argument, or name it
                parse(cli, words)


@for_each(PAGES)
def test_every_make_target_exists(page):
    named = re.findall(r"(?m)(?:^|&& )make ([a-z][\w-]*)", "\n".join(page.blocks("sh") + page.code_spans))
    assert set(named) <= set(re.findall(r"(?m)^([\w-]+):", (CHECKOUT / "Makefile").read_text()))


def test_every_command_is_in_the_manual(cli):
    texts = (text for page in PAGES for text in (*page.blocks("sh"), *page.code_spans))
    assert set(cli.commands) - {words[0] for text in texts for words in calls_in(text)} == set()


@pytest.mark.parametrize("line", ["x=$(factbus dlq lsit)", "a | factbus apply && factbus trace ID --jsno"])
def test_a_wrong_call_is_caught_wherever_it_stands(cli, line):
    *_, words = calls_in(line)
    with pytest.raises(Exception, match=r"lsit|--jsno"):
        parse(cli, words)

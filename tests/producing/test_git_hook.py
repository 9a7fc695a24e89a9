import os
import subprocess

import pytest

from factbus import Event
from tests.producing.processes import factbus


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs a script in a new repository that has a remote."""
    (tmp_path / "gitconfig").write_text("[user]\nname=Tester\nemail=tester@example.com\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    (repository := tmp_path / "my project").mkdir()

    def run(script):
        return subprocess.run(["sh", "-c", script], cwd=repository, capture_output=True, text=True)

    run("git init -b main && git init --bare ../remote && git remote add origin ../remote").check_returncode()
    return run


@pytest.fixture
def snippet(bus, tmp_path):
    env_file = tmp_path / "dev env"
    env_file.write_text("".join(f"{key}={value}\n" for key, value in os.environ.items() if "AWS_" in key))
    return factbus("hook", "git", "--snippet", "--env-file", str(env_file)).stdout


def test_a_day_of_work_is_reported_once_and_truly(shell, snippet, bus, starter_schemas):
    assert shell(snippet).returncode == shell(snippet).returncode == 0
    done = shell(r"""
        set -e
        echo 0 >'é a'; echo 0 >b; git add .; git commit -m 'First $(date)'
        git push origin main
        git switch -c topic; echo 1 | tee b >'é a'; git commit -am Topic
        git switch main; echo 2 | tee b >'é a'; git commit -am Main
        git merge topic && exit 1
        git status; git add b; git add .; git commit -m Merge
        printf '#!/bin/sh\nexit 1' >../remote/hooks/pre-receive; chmod +x ../remote/hooks/pre-receive
        git push origin main && exit 1
        git branch spare; git gc; git branch -D topic
    """)
    assert done.returncode == 0 and "factbus" not in done.stderr, done.stderr
    assert factbus("spool", "flush").returncode == 0

    facts = {}
    for event in map(Event.parse, bus.events):
        starter_schemas.validate(event)
        assert facts.setdefault(event.id, event).payload == event.payload
    events = list(facts.values())
    assert [(event.type, event.payload["branch"]) for event in events] == [
        ("commit", "main"),
        ("push", "main"),
        ("branch_create", "topic"),
        ("commit", "topic"),
        ("commit", "main"),
        ("conflict", "main"),
        ("commit", "main"),
        ("branch_create", "spare"),
    ]
    assert events[0].payload["message"] == "First $(date)"
    assert events[0].payload["sha"] == events[1].payload["sha"]
    assert events[5].payload == {"repository": "my project", "branch": "main", "files": ["b", "é a"]}


def test_an_existing_hook_is_kept(shell, snippet):
    shell("echo 'echo mine' >.git/hooks/post-commit")
    done = shell(snippet)
    assert done.returncode == 1 and "post-commit exists and is kept" in done.stderr
    assert shell("cat .git/hooks/post-commit").stdout == "echo mine\n"


def test_a_broken_spool_never_fails_git(shell, snippet, spool_root):
    shell(snippet)
    spool_root.write_text("a file in the way")
    done = shell("git commit --allow-empty -m First && git branch topic")
    assert done.returncode == 0 and "cannot write the spool" in done.stderr

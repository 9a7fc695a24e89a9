"""What just happened in a git repository as an event, and the hooks that notice it."""

import hashlib
import os
import subprocess
import time
from pathlib import Path

from factbus.errors import FactbusError
from factbus.producing.envelope import given, named

_FRESH_SECONDS = 60
_MARK = "# Installed by factbus."

# Git has no hook for a finished push, a new branch or a conflict, so they are read off the hooks
# that follow every change to a ref or the index. Those run often: the shell sifts before Python starts.
_SCRIPTS = {
    "post-commit": "{command} commit",
    "post-merge": 'case $(git reflog -1 --format=%gs) in *": Merge made by"*) {command} commit ;; esac',
    "reference-transaction": """\
[ "$1" = committed ] || exit 0
while read -r _ _ ref; do
  case $ref in refs/heads/* | refs/remotes/*) ;; *) continue ;; esac
  case $(git reflog -1 --format=%gs "$ref" -- 2>/dev/null) in
    "branch: Created from"*) {command} branch "$ref" ;;
    "update by push") {command} push "$ref" ;;
  esac
done""",
    "post-index-change": """\
reported=$(git rev-parse --git-path factbus-conflict)
if [ -z "$(git ls-files --unmerged)" ]; then
  rm -f "$reported"
elif [ ! -e "$reported" ]; then
  : >"$reported"
  {command} conflict
fi""",
}


def event_of(arguments: list[str]) -> dict[str, object] | None:
    """None for a ref that git merely rewrote, as `git gc` does."""
    match arguments:
        case ["commit"]:
            commit = _git("log", "-1", "--no-show-signature", "--format=%H%x00%an%x00%s").split("\0")
            fields = dict(zip(("sha", "author", "message"), commit, strict=True))
            return _event("git.commit", {"branch": _branch(), **fields})
        case ["conflict"]:
            unmerged = _git("ls-files", "--unmerged", "--full-name", "-z", ":/").split("\0")[:-1]
            files = sorted({line.partition("\t")[2] for line in unmerged})
            return _event("git.conflict", {"branch": _branch(), "files": files})
        case ["branch", ref] if ref.startswith("refs/heads/"):
            return _ref_event("git.branch_create", ref, {"branch": ref.removeprefix("refs/heads/")})
        case ["push", ref] if ref.startswith("refs/remotes/"):
            remote, _, branch = ref.removeprefix("refs/remotes/").partition("/")
            return _ref_event("git.push", ref, {"remote": remote, "branch": branch})
    raise FactbusError(
        "expected commit, conflict, branch refs/heads/NAME or push refs/remotes/REMOTE/NAME; "
        "--snippet shows how to install the hooks"
    )


def snippet(command: str) -> str:
    """A shell script to run in the repository. It leaves a hook that is someone else's alone."""
    lines = ['hooks=$(git rev-parse --git-path hooks) && mkdir -p "$hooks" || exit', "status=0"]
    for name, script in _SCRIPTS.items():
        lines.append(f"""
target=$hooks/{name}
if [ -e "$target" ] && [ "$(sed -n 2p "$target")" != '{_MARK}' ]; then
  echo "factbus: $target exists and is kept; have it run $target.factbus with its arguments and input" >&2
  target=$target.factbus status=1
fi
cat >"$target" <<'FACTBUS'
#!/bin/sh
{_MARK}
{script.format(command=command)}
exit 0
FACTBUS
chmod +x "$target\"""")
    return "\n".join([*lines, "", 'exit "$status"'])


def _ref_event(name: str, ref: str, payload: dict[str, object]) -> dict[str, object] | None:
    entry = _git("reflog", "-1", "--no-show-signature", "--date=unix", "--format=%H %gd", ref, "--")
    if not entry or time.time() - int(entry.rpartition("{")[2].rstrip("}")) > _FRESH_SECONDS:
        return None
    # Git may announce one change twice. Its reflog entry makes the second a duplicate.
    seed = os.fsencode(f"{os.uname().nodename}\n{_repository()}\n{ref}\n{entry}")
    event = _event(name, {**payload, "sha": entry.partition(" ")[0]})
    return {**event, "id": hashlib.sha256(seed).hexdigest()[:32]}


def _event(name: str, payload: dict[str, object]) -> dict[str, object]:
    # The folder's name, as a remote's URL may hold a token.
    return {
        **named(name),
        "payload": given({"repository": _repository().name.removesuffix(".git"), **payload}),
    }


def _repository() -> Path:
    """The same from every worktree."""
    folder = Path(_git("rev-parse", "--git-common-dir")).resolve()
    return folder.parent if folder.name == ".git" else folder


def _branch() -> str | None:
    return _git("branch", "--show-current") or None


def _git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=5)
    if done.returncode:
        raise FactbusError(f"git {arguments[0]} failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace").removesuffix("\n")

"""A GitHub webhook delivery as a `git.*` event, or else as `external.webhook_receive`."""

from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs

from msgspec import Struct

from factbus.ingress.request import Draft, RefusedError, Request, read_json, shaped
from factbus.producing.envelope import given, named

_FORM = "application/x-www-form-urlencoded"


class _Repository(Struct):
    full_name: str


class _Account(Struct):
    login: str | None = None


class _Delivery(Struct, kw_only=True):
    repository: _Repository | None = None
    sender: _Account | None = None
    action: str | None = None


class _Commit(Struct):
    message: str


class _Push(Struct):
    ref: str
    before: str
    after: str
    commits: list[Any] = []
    head_commit: _Commit | None = None
    created: bool = False
    deleted: bool = False
    forced: bool = False
    compare: str | None = None


class _Create(Struct):
    ref: str
    ref_type: str


class _Tip(Struct):
    ref: str
    sha: str


class _PullRequest(Struct):
    number: int
    title: str
    html_url: str
    head: _Tip
    base: _Tip
    user: _Account | None = None
    draft: bool = False
    merged: bool | None = None
    merge_commit_sha: str | None = None


class _PullRequestChange(Struct):
    pull_request: _PullRequest


def read_delivery(request: Request) -> list[Draft]:
    """A redelivery keeps its X-GitHub-Delivery, and so is a repeat."""
    kind, delivery_id = request.header("X-GitHub-Event"), request.header("X-GitHub-Delivery")
    body = _body(request)
    delivery = shaped(body, _Delivery, "a GitHub delivery")
    name, fields = _git_event(kind, delivery.action, body) or (
        "external.webhook_receive",
        {"provider": "github", "event": kind, "data": body},
    )
    shared = {
        "repository": delivery.repository and delivery.repository.full_name,
        "sender": delivery.sender and delivery.sender.login,
        "action": delivery.action,
    }
    return [{"id": delivery_id, **named(name), "payload": given(shared | fields)}]


def _body(request: Request) -> object:
    if request.media_type != _FORM:
        return read_json(request.body)
    # Latin-1 maps bytes to themselves, which leaves the judging of UTF-8 to the JSON reader.
    form = parse_qs(request.body.decode("latin-1"), encoding="latin-1")
    if "payload" not in form:
        reason = "the form has no field `payload`: for a JSON body, send Content-Type: application/json"
        raise RefusedError(HTTPStatus.BAD_REQUEST, reason)
    return read_json(form["payload"][0].encode("latin-1"), "the form's payload")


def _git_event(kind: str, action: str | None, body: object) -> tuple[str, dict[str, Any]] | None:
    what = f"a GitHub {kind} event"
    if kind == "push":
        return "git.push", _push_fields(shaped(body, _Push, what))
    if kind == "create" and (created := shaped(body, _Create, what)).ref_type == "branch":
        return "git.branch_create", {"branch": created.ref}
    if kind == "pull_request" and action in ("opened", "reopened", "closed"):
        pull = shaped(body, _PullRequestChange, what).pull_request
        if action != "closed":
            return "git.pr_open", _pull_fields(pull) | {"sha": pull.head.sha, "draft": pull.draft}
        if pull.merged:
            return "git.pr_merge", _pull_fields(pull) | {"sha": pull.merge_commit_sha}
    return None


def _push_fields(push: _Push) -> dict[str, Any]:
    short_names = {
        key: push.ref.removeprefix(prefix)
        for key, prefix in (("branch", "refs/heads/"), ("tag", "refs/tags/"))
        if push.ref.startswith(prefix)
    }
    return short_names | {
        "ref": push.ref,
        "sha": None if push.deleted else push.after,
        "before": None if push.created else push.before,
        "commit_count": len(push.commits),
        "message": push.head_commit and push.head_commit.message,
        "created": push.created,
        "deleted": push.deleted,
        "forced": push.forced,
        "url": push.compare,
    }


def _pull_fields(pull: _PullRequest) -> dict[str, Any]:
    return {
        "number": pull.number,
        "title": pull.title,
        "author": pull.user and pull.user.login,
        "branch": pull.head.ref,
        "base": pull.base.ref,
        "url": pull.html_url,
    }

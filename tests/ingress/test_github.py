import json
from urllib.parse import urlencode

import pytest

from tests.support.outside_data import OUTSIDE_DATA

SAMPLES = OUTSIDE_DATA / "github"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
MAPPED = {
    "create": "external.webhook_receive",  # of a tag
    "dependabot_alert.created": "external.webhook_receive",
    "ping": "external.webhook_receive",
    "pull_request.closed": "external.webhook_receive",  # without a merge
    "pull_request.opened": "git.pr_open",
    "push": "git.push",
    "push.with-new-branch": "git.push",
}
REPOSITORY = {"repository": {"full_name": "acme/shop"}, "sender": {"login": "acme-bot"}}


def deliver(door, kind, body, delivery="d-1", headers=None):
    return door.post(
        "github", body, {"X-GitHub-Event": kind, "X-GitHub-Delivery": delivery, **(headers or {})}
    )


@pytest.mark.skipif(not SAMPLES.is_dir(), reason="needs FACTBUS_TEST_DATA: see outside_data.py")
def test_every_recorded_delivery_is_accepted_and_mapped_as_json_and_as_a_form(door):
    paths = {path.name.removesuffix(".payload.json"): path for path in SAMPLES.glob("*.json")}
    for name, path in paths.items():
        kind, body = name.partition(".")[0], path.read_bytes()
        assert deliver(door, kind, body, name).status == 202
        assert deliver(door, kind, urlencode({"payload": body}).encode(), f"{name} form", FORM).status == 202

    events = {event["id"]: event for event in door.delivered()}
    assert {name: "{category}.{type}".format(**events[name]) for name in paths} == MAPPED
    assert all(events[name]["payload"] == events[f"{name} form"]["payload"] for name in paths)
    assert events["ping"]["payload"]["data"] == json.loads(paths["ping"].read_bytes())
    deleted_tag, new_branch = events["push"]["payload"], events["push.with-new-branch"]["payload"]
    assert deleted_tag["deleted"] and deleted_tag["tag"] == "simple-tag"
    assert not {"branch", "sha"} & deleted_tag.keys()
    assert (new_branch["branch"], new_branch["commit_count"], new_branch["created"]) == ("master", 1, True)


def test_a_redelivery_is_a_repeat_whatever_its_encoding(door):
    body = json.dumps({"ref": "fix/zoë+1", "ref_type": "branch", **REPOSITORY}, ensure_ascii=False).encode()
    assert deliver(door, "create", body).status == 202
    assert deliver(door, "create", urlencode({"payload": body}).encode(), headers=FORM).status == 202

    [event] = door.delivered()
    assert (event["id"], event["source"], event["type"]) == ("d-1", "github", "branch_create")
    assert event["payload"] == {"repository": "acme/shop", "sender": "acme-bot", "branch": "fix/zoë+1"}


def test_a_merge_names_the_merge_commit(door):
    pull = {
        "number": 7,
        "title": "Fix the till",
        "html_url": "https://github.example/acme/shop/pull/7",
        "head": {"ref": "fix", "sha": "aaa"},
        "base": {"ref": "main", "sha": "bbb"},
        "user": None,
        "merged": True,
        "merge_commit_sha": "ccc",
    }
    deliver(door, "pull_request", {"action": "closed", "pull_request": pull, **REPOSITORY})

    [event] = door.delivered()
    assert event["type"] == "pr_merge"
    assert {"number": 7, "sha": "ccc", "branch": "fix", "base": "main"}.items() <= event["payload"].items()


def test_the_signature_is_the_one_in_githubs_guide(door):
    door.bus.stack.secrets.put("github-secret", "It's a Secret to Everybody", overwrite=True)
    signed = {
        "X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    }
    assert "not valid JSON" in deliver(door, "ping", b"Hello, World!", headers=signed).error
    assert deliver(door, "ping", b"Hello, World?", headers=signed).status == 401


def test_a_broken_delivery_is_told_its_cause(door):
    for answer, cause in [
        (deliver(door, "push", REPOSITORY), "missing required field `ref`"),
        (deliver(door, "push", []), "Expected `object`"),
        (deliver(door, "ping", {}, delivery=""), "X-GitHub-Delivery is required"),
        (deliver(door, "ping", {}, headers=FORM), "no field `payload`"),
    ]:
        assert answer.status == 400 and cause in answer.error

"""The demo removes what it made in a real n8n, or says what is left and why."""

import pytest

from factbus.demo.real_n8n import real_n8n
from factbus.n8n.api import N8nError
from tests.support.receiver import Answer, Receiver


class Workshop(Receiver):
    """Like n8n, it deletes a workflow only a while after that was unpublished."""

    def __init__(self):
        super().__init__()
        self.workflows, self.refusals = {}, {}
        handler = self._server.RequestHandlerClass
        self._server.RequestHandlerClass = type("Deleting", (handler,), {"do_DELETE": handler.do_POST})

    def take(self, call):
        if call.path.startswith("/api/v1/executions"):
            return Answer(200, {"data": []})
        named, _, verb = call.path.removeprefix("/api/v1/workflows").lstrip("/").partition("/")
        if not named:
            named = f"w{len(self.workflows)}"
            self.workflows[named] = "draft"
        elif verb:
            self.workflows[named] = {"activate": "published", "deactivate": "unpublishing"}[verb]
        elif named in self.refusals:
            return self.refusals[named]
        elif self.workflows[named] == "draft":
            del self.workflows[named]
        else:
            self.workflows[named] = self.workflows[named].replace("unpublishing", "draft")
            return Answer(409, {"message": "Not yet"})
        return Answer(200, {"id": named})


@pytest.fixture
def workshop():
    with Workshop() as running:
        yield running


def test_it_waits_for_n8n_to_unpublish_and_then_deletes(workshop):
    with real_n8n(workshop.url, "key"):
        assert list(workshop.workflows.values()) == ["published"] * 3
    assert workshop.workflows == {}


@pytest.mark.parametrize(
    ("refusal", "told"),
    [(Answer(403), "403 .* the API key must"), (Answer(500, {"message": "Disk full"}), "500 .*: Disk full;")],
)
def test_one_that_stays_is_explained_and_the_others_go(workshop, refusal, told):
    workshop.refusals["w0"] = refusal
    with pytest.raises(N8nError, match=f"{told}.* named factbus-demo-"), real_n8n(workshop.url, "key"):
        pass
    assert list(workshop.workflows) == ["w0"]

"""A deployed local stack whose functions run behind the injector, and consumers that keep a record."""

import io
import json
import socket
import threading
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.stack import Stack
from factbus.domain.dead_letter import LetterFilter
from factbus.local import local_stack
from tests.faults import workload
from tests.faults.checker import Seen
from tests.support.deployed import Deployed, write_config
from tests.support.receiver import Answer, Receiver
from tests.support.waiting import wait_until

_FUNCTIONS = ("ingest", "relay", "chores", "sweep")
_VISIBILITY_SECONDS = 8  # deployed as minutes; shorter than a lease, it also repeats more messages
_SWEEP_SECONDS = 5
_CHORES_SECONDS = 45  # a killed tidying keeps its lock for about as long as its function may run


class Rig:
    def __init__(self, deployed, home, closed_port):
        self.deployed, self.receiver, self._home = deployed, deployed.receiver, home
        self.closed_port = closed_port
        """The socket of the consumer `down`: bound and not listening, so it refuses connections."""
        self.down_url = _url_of(closed_port)
        self.stack = Stack(deployed.clients, deployed.manifest)
        self._seen = []
        sqs = deployed.clients["sqs"]
        self._queues = [url.rpartition("/")[2] for url in sqs.list_queues()["QueueUrls"] if "dlq" not in url]

    def inject(self, rates=None, seed=0, without=None):
        """From each function's next invocation on. With no arguments, the faults stop."""
        draft = self._home / "plan.new"
        draft.write_text(json.dumps({"rates": rates or {}, "seed": seed, "without": without}))
        draft.replace(self._home / "plan.json")

    def journal(self):
        lines = (self._home / "journal.jsonl").read_text().split("\n")[:-1]
        return list(map(json.loads, lines))

    def excused(self):
        return {call for entry in self.journal() for call in entry["calls"]}

    def behave(self, consumer, answer=lambda call: Answer(), receiver=None):
        def recorded(call):
            body, given, headers = call.json, answer(call), call.headers
            ids = (headers["webhook-id"], headers["x-call"])
            self._seen.append(
                (body["source"], Seen(consumer, body["id"], body["payload"], *ids, given.status, call.at))
            )
            return given

        (receiver or self.receiver).answer(f"/{consumer}", recorded)

    def seen(self, source):
        return [call for its_source, call in self._seen[:] if its_source == source]

    def put(self, sent):
        for each in (large := [each for each in sent if "bulk" in each.detail["payload"]]):
            self.deployed.put(each.detail)
        self.deployed.put(*(each.detail for each in sent if each not in large))

    def apply(self, **changes):
        self.deployed.write_config(**workload.config(self.down_url, **changes))
        self.deployed.cli("apply")

    def fact_ids(self, source):
        return [fact.event.id for fact in self.stack.facts.between(None, None) if fact.event.source == source]

    def letters(self, source=None):
        """Those that are not yet replayed or discarded."""
        found = self.stack.dead_letters.find(LetterFilter(), self.stack.now())
        return [letter for letter in found if source in (None, letter.source)]

    def dlq_depth(self):
        return self.deployed.depth(self.stack.names.dlq())

    def messages_left(self):
        return sum(map(self.deployed.depth, self._queues))

    @contextmanager
    def hurried(self):
        """Messages come back in seconds, and the sweep runs far more often than its schedule's minute."""
        stop = threading.Event()

        def sweep():
            while not stop.wait(_SWEEP_SECONDS):
                with suppress(AssertionError, BotoCoreError, ClientError):  # the next one does its work
                    self.deployed.sweep()

        deployed = {queue: self._swap_visibility(queue, _VISIBILITY_SECONDS) for queue in self._queues}
        thread = threading.Thread(target=sweep, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            for queue, seconds in deployed.items():
                self._swap_visibility(queue, seconds)

    def _swap_visibility(self, queue, seconds):
        sqs, url, name = self.deployed.clients["sqs"], self.deployed.queue_url(queue), "VisibilityTimeout"
        before = sqs.get_queue_attributes(QueueUrl=url, AttributeNames=[name])["Attributes"][name]
        sqs.set_queue_attributes(QueueUrl=url, Attributes={name: str(seconds)})
        return before

    def install_injector(self):
        self.inject()
        (self._home / "journal.jsonl").touch()
        functions, archive = self.deployed.clients["lambda"], io.BytesIO()
        with zipfile.ZipFile(archive, "w") as layer:
            layer.write(Path(__file__).with_name("injector.py"), "python/injector.py")
        layer = functions.publish_layer_version(LayerName="injector", Content={"ZipFile": archive.getvalue()})
        for name in _FUNCTIONS:
            which = {"FunctionName": self.stack.names.resource(name)}
            before = functions.get_function_configuration(**which)
            variables = {"FAULTS_HOME": str(self._home), "FAULTS_FUNCTION": name}
            functions.update_function_configuration(
                **which,
                Handler="injector.handler",
                Layers=[*(each["Arn"] for each in before["Layers"]), layer["LayerVersionArn"]],
                Environment={"Variables": before["Environment"]["Variables"] | variables},
                Timeout=_CHORES_SECONDS if name == "chores" else before["Timeout"],
            )
            wait_until(
                lambda which=which: (
                    functions.get_function_configuration(**which)["LastUpdateStatus"] == "Successful"
                )
            )


@contextmanager
def rigged(home):
    with Receiver() as receiver, socket.socket() as closed_port:
        closed_port.bind(("127.0.0.1", 0))
        folder = write_config(home / "config", receiver.url, **workload.config(_url_of(closed_port)))
        with local_stack(folder, home / "state") as deployment:
            rig = Rig(Deployed(deployment, receiver), home, closed_port)
            rig.install_injector()
            yield rig


def _url_of(port):
    return f"http://127.0.0.1:{port.getsockname()[1]}"

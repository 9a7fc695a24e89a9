"""A Lambda layer that the fault suite puts in front of each deployed handler. None of it ships.

The real handler runs in a child process, which is killed with SIGKILL. A fork then stands in for the cold
start, which makes hundreds of kills affordable. The plan and the journal are files in FAULTS_HOME.
"""

import importlib
import io
import json
import os
import random
import signal
import threading
import time
import uuid
from multiprocessing import Pipe
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import urllib3
from botocore import xform_name
from botocore.awsrequest import AWSResponse
from botocore.client import BaseClient
from botocore.exceptions import ClientError, ReadTimeoutError
from botocore.httpsession import URLLib3Session

from factbus.aws import lambda_runtime
from factbus.domain import transitions

HOME, FUNCTION = Path(os.environ["FAULTS_HOME"]), os.environ["FAULTS_FUNCTION"]
WEIGHT = {"chores": 2, "sweep": 0.25}.get(FUNCTION, 1)  # chores are few, and one sweep makes a hundred calls
REAL_CALL, REAL_SEND, REAL_LEASE = BaseClient._make_api_call, URLLib3Session.send, transitions.leased
REAL_URLOPEN = urllib3.PoolManager.urlopen
_CRASHED = "crashed"
_LONGEST_RETRY_SECONDS = 8  # or the storm's end waits up to 15 minutes for a chore that kept meeting faults


class Injector:
    def __init__(self):
        self.plan = {}
        self.dice = random.Random()
        self.unrecorded = {}
        """Calls to consumers whose answers are not in the table yet: the delivery key, by call id."""
        self.lock = threading.Lock()

    def invoke(self, event, deadline):
        plan = json.loads((HOME / "plan.json").read_text())
        if plan != self.plan:
            self.plan, self.dice = plan, random.Random(f"{plan['seed']} {FUNCTION} {_ordinal(plan['seed'])}")
        if plan["without"] == FUNCTION:
            return None
        context = SimpleNamespace(get_remaining_time_in_millis=lambda: int((deadline - time.time()) * 1000))
        if "Records" not in event:
            return function.handler(event, context)
        # The catch-all's copy is the only other carrier of an event, so that one is never dropped.
        records = [
            record
            for record in event["Records"]
            if not (
                record["eventSourceARN"].endswith(("_normal", "_high")) and self.strikes("drop", "intake")
            )
        ]
        result = function.handler({"Records": records}, context)
        self.may_kill("before returning")
        self.unrecorded.clear()
        again = {each["itemIdentifier"] for each in result["batchItemFailures"]}
        again |= {each["messageId"] for each in records if self.strikes("repeat", "a handled message")}
        return _failures(again)

    def strikes(self, fault, where):
        """A rate may name the place too, as in `drop of a doorbell`."""
        struck = self.rolls(fault) or self.rolls(f"{fault} of {where}")
        if struck:
            _note(fault, where)
        return struck

    def rolls(self, fault):
        return self.dice.random() < self.plan["rates"].get(fault, 0) * WEIGHT

    def may_kill(self, where):
        if self.rolls("kill"):
            self.die("kill", where)

    def die(self, fault, where):
        with self.lock:  # so that no call starts between the note and the end
            _note(fault, where, calls=list(self.unrecorded))
            os.kill(os.getpid(), signal.SIGKILL)

    def call_consumer(self, pools, method, url, **options):
        call, key = uuid.uuid4().hex, options["headers"].get("webhook-id")
        self.may_kill("before calling a consumer")
        with self.lock:
            self.unrecorded[call] = key
        try:
            return REAL_URLOPEN(
                pools, method, url, **options | {"headers": options["headers"] | {"x-call": call}}
            )
        except urllib3.exceptions.ReadTimeoutError:
            _note("timeout", "calling a consumer", calls=[call])
            raise
        finally:
            self.may_kill("after calling a consumer")

    def send(self, session, request):
        """On the wire, so the SDK's own retries meet these."""
        operation = request.headers.get("X-Amz-Target", b"").decode().rpartition(".")[2]
        if operation and self.strikes("throttle", operation):
            body = urllib3.HTTPResponse(
                io.BytesIO(b'{"__type":"ThrottlingException"}'), preload_content=False
            )
            return AWSResponse(request.url, 400, {}, body)
        response = REAL_SEND(session, request)
        if operation and self.strikes("lost response", operation):
            raise ReadTimeoutError(endpoint_url=request.url)
        return response

    def call_aws(self, client, operation, request):
        """Above the SDK's retries, so factbus meets these."""
        self.may_kill(f"before {operation}")
        if self.strikes("failed call", operation):
            raise _error("ThrottlingException", operation)
        tamper = getattr(self, f"_{xform_name(operation)}", None)

        def real(**changes):
            return REAL_CALL(client, operation, request | changes)

        response = tamper(real, request) if tamper else real()
        self.may_kill(f"after {operation}")
        if self.strikes("failed call", f"{operation}, which took effect"):
            raise ReadTimeoutError(endpoint_url=client.meta.endpoint_url)
        return response

    def _transact_write_items(self, real, request):
        if self.strikes("conflict", "TransactWriteItems"):
            reasons = [{"Code": "None"} for _ in request["TransactItems"]]
            self.dice.choice(reasons)["Code"] = "TransactionConflict"
            raise _error("TransactionCanceledException", "TransactWriteItems", CancellationReasons=reasons)
        return real()

    def _update_item(self, real, _):
        if self.strikes("conflict", "a single write"):
            raise _error("TransactionConflictException", "UpdateItem")
        return real()

    _put_item = _update_item

    def _batch_execute_statement(self, real, request):
        statements = request["Statements"]
        passed, _ = self._split(statements, "partial batch", "BatchExecuteStatement")
        answers = iter(real(Statements=passed)["Responses"] if passed else ())
        refusal = {"Error": {"Code": self.dice.choice(["ThrottlingError", "TransactionConflict"])}}
        responses = [next(answers) if each in passed else refusal for each in statements]
        for statement, response in zip(statements, responses, strict=True):
            partition_key = statement["Parameters"][-3].get("S", "")  # of an update
            if "Error" not in response and partition_key.startswith("D#"):
                self._recorded(partition_key)
        return {"Responses": responses}

    def _recorded(self, partition_key):
        """From here on, a kill no longer explains a repeat of this delivery."""
        _, consumer, fact = partition_key.split("#")
        with self.lock:
            self.unrecorded = {
                c: key for c, key in self.unrecorded.items() if key != f"dlv_{fact}_{consumer}"
            }

    def _batch_get_item(self, real, request):
        [(table, wanted)] = request["RequestItems"].items()
        passed, left = self._split(wanted["Keys"], "partial batch", "BatchGetItem")
        response = real(RequestItems={table: wanted | {"Keys": passed}}) if passed else {"Responses": {}}
        return response | {"UnprocessedKeys": {table: wanted | {"Keys": left}}} if left else response

    def _send_message_batch(self, real, request):
        queue = request["QueueUrl"].rpartition("/")[2]
        if "dlq" in queue or "intake" in queue:  # SQS does not lose these, and nothing claims to survive it
            return self._sqs_batch(real, request)
        kind = "a chore" if queue.endswith("chores") else "a doorbell"
        passed, _ = self._split(request["Entries"], "drop", kind)
        if repeated := self._split(passed, "repeat", kind)[1]:
            real(Entries=repeated)
        return self._sqs_batch(real, {"Entries": passed})

    def _sqs_batch(self, real, request):
        passed, refused = self._split(request["Entries"], "partial batch", "SQS")
        response = real(Entries=passed) if passed else {}
        failed = [{"Id": each["Id"], "Code": "InternalError", "SenderFault": False} for each in refused]
        return response | {"Failed": response.get("Failed", []) + failed}

    _delete_message_batch = _change_message_visibility_batch = _sqs_batch

    def _split(self, items, fault, where):
        struck = [each for each in items if self.strikes(fault, where)]
        return [each for each in items if each not in struck], struck

    def lease(self, delivery, now, seconds):
        return REAL_LEASE(delivery, now, 0 if self.plan["without"] == "lease" else seconds)


def _error(code, operation, **more):
    return ClientError({"Error": {"Code": code, "Message": "injected"}, **more}, operation)


def _failures(message_ids):
    return {"batchItemFailures": [{"itemIdentifier": each} for each in message_ids]}


def _note(fault, where, calls=()):
    entry = {"fault": fault, "function": FUNCTION, "where": where, "calls": calls, "at": time.time()}
    with (HOME / "journal.jsonl").open("ab", buffering=0) as journal:
        journal.write(json.dumps(entry).encode() + b"\n")


def _ordinal(seed):
    """Gives each process of a function a stream of dice of its own."""
    with (HOME / f"dice-{seed}-{FUNCTION}").open("ab", buffering=0) as counter:
        counter.write(b".")
        return counter.tell()


def _serve(pipe):
    injector = Injector()
    BaseClient._make_api_call = lambda *call: injector.call_aws(*call)
    URLLib3Session.send = lambda *call: injector.send(*call)
    urllib3.PoolManager.urlopen = lambda *call, **options: injector.call_consumer(*call, **options)
    transitions.leased = injector.lease
    patch.object(lambda_runtime, "LONGEST_DELAY", _LONGEST_RETRY_SECONDS).start()
    while True:
        event, deadline = pipe.recv()
        # The emulator's own timeout would end the parent alone.
        timeout = threading.Timer(deadline - time.time() - 1, injector.die, ("timeout", "the function's"))
        timeout.start()
        try:
            result = injector.invoke(event, deadline)
        except Exception:
            result = _CRASHED
        timeout.cancel()
        pipe.send(result)


def _fork():
    ours, theirs = Pipe()
    if pid := os.fork():
        theirs.close()
        return pid, ours
    try:
        ours.close()
        _serve(theirs)
    finally:
        os._exit(0)


function = importlib.import_module(f"functions.{FUNCTION}")
# What a handler loads on first use is loaded once, before any fork. None of it opens a connection.
for service in ("s3", "sqs", "ssm"):
    function.stack.clients[service]
for module in ("aws.idempotency", "domain.judgement") if FUNCTION != "relay" else ():
    importlib.import_module(f"factbus.{module}")
child = None


def handler(event, context):
    global child
    pid, pipe = child = child or _fork()
    pipe.send((event, time.time() + context.get_remaining_time_in_millis() / 1000))
    try:
        result = pipe.recv()
    except EOFError:
        os.waitpid(pid, 0)
        child, result = None, _CRASHED
    if result == _CRASHED:  # the whole batch stays in its queue
        return _failures(record["messageId"] for record in event.get("Records", ()))
    return result

"""All that a stack and a producer's spool hold at one moment, as a JSON file."""

import base64
import json
import time
import zlib
from dataclasses import asdict
from pathlib import Path

from tests.support.fake_aws import Queued
from tests.support.in_process import MANIFEST

STATES = Path(__file__).parent / "states"
TABLES = (MANIFEST.facts_table, MANIFEST.state_table)


def save(path, bus, spool_root):
    s3 = bus.clients["s3"]
    keys = [each["Key"] for each in s3.list_objects_v2(Bucket=MANIFEST.bucket)["Contents"]]
    state = {
        "at": bus.clock(),
        "receiver": bus.receiver.url,
        "tables": {table: bus.dynamodb.scan(TableName=table)["Items"] for table in TABLES},
        "objects": {key: s3.get_object(Bucket=MANIFEST.bucket, Key=key)["Body"].read() for key in keys},
        "queues": {name: list(map(asdict, held)) for name, held in bus.all_messages().items() if held},
        "spool": {str(each.relative_to(spool_root)): each.read_text() for each in spool_root.rglob("*.json")},
    }
    path.write_text(json.dumps(state, default=_packed, separators=(",", ":")).replace('{"pk"', '\n{"pk"'))


def read(path):
    return json.loads(path.read_text(), object_hook=_unpacked)


def restore(state, bus, spool_root):
    """The clock goes back to a minute after the state was saved, so that nothing in it ever expires."""
    bus.clock.ahead = state["at"] + 60 - time.time()
    for table, rows in state["tables"].items():
        for row in rows:
            bus.dynamodb.put_item(TableName=table, Item=row)
    for key, content in state["objects"].items():
        bus.clients["s3"].put_object(Bucket=MANIFEST.bucket, Key=key, Body=content)
    for name, held in state["queues"].items():
        bus.sqs_messages(name).extend(Queued(**each) for each in held)
    for name, text in state["spool"].items():
        (spool_root / name).parent.mkdir(parents=True, exist_ok=True)
        (spool_root / name).write_text(text)


def _packed(content):
    return {"zlib": base64.b64encode(zlib.compress(content)).decode()}


def _unpacked(fields):
    return zlib.decompress(base64.b64decode(fields["zlib"])) if "zlib" in fields else fields

"""Runs inside a function, from a layer: calls its real handler, and notes its AWS calls, time and memory."""

import importlib
import json
import os
import re
import time
from pathlib import Path

from botocore.client import BaseClient

_calls, _cancelled = [], []
_make_call = BaseClient._make_api_call


def _noted(client, operation, parameters):
    try:
        return _make_call(client, operation, parameters)
    except client.exceptions.ClientError:
        _cancelled.extend(parameters.get("TransactItems", ()))
        raise
    finally:
        _calls.append((operation, time.time()))


BaseClient._make_api_call = _noted
_module, _, _name = os.environ["METERED_HANDLER"].rpartition(".")
_handler = getattr(importlib.import_module(_module), _name)
_notes = Path(os.environ["METERED_FOLDER"], f"{os.getpid()}.jsonl").open("a", buffering=1)  # noqa: SIM115


def handler(event, context):
    _calls.clear()
    _cancelled.clear()
    started, cpu = time.time(), time.process_time()
    try:
        return _handler(event, context)
    finally:
        note = {
            "function": context.function_name.rpartition("_")[2],
            "records": len(event.get("Records", ())),
            "started": started,
            "seconds": time.time() - started,
            "cpu": time.process_time() - cpu,
            # getrusage would give the peak of the emulator that this process was forked from.
            "peak_mb": int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024,
            "calls": _calls,
            "cancelled": len(_cancelled),
        }
        _notes.write(json.dumps(note) + "\n")

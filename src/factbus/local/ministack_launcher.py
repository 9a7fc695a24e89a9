"""Starts MiniStack. This runs as a script on the emulator's own interpreter, which has no factbus."""

import gc
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any


def _lock_queues(sqs: Any) -> None:
    """Its mappings lock a queue and its API does not, so a receive or delete beside one loses messages."""
    lock = sqs._queues_lock = threading.RLock()

    def locked(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object) -> object:
            with lock:
                return function(*arguments)

        return call

    for step_of_a_receive in ("_expire_retained", "_dlq_sweep", "_collect_msgs"):
        setattr(sqs, step_of_a_receive, locked(getattr(sqs, step_of_a_receive)))
    for action in ("DeleteMessage", "DeleteMessageBatch"):
        sqs._HANDLERS[action] = locked(sqs._HANDLERS[action])


if __name__ == "__main__":
    # Its data are Python objects, so each full collection would stall it for longer as they grow.
    gc.set_threshold(10_000, 10, 1000)
    app = import_module("ministack.app")
    _lock_queues(import_module("ministack.services.sqs"))
    app.main()

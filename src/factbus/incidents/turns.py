"""Lets the threads of one process take turns at an incident.

DynamoDB cancels transactions that meet on a row, so a batch about one incident would fight itself.
"""

import threading

_LOCKS = tuple(threading.Lock() for _ in range(256))


def turn_at(key: str) -> threading.Lock:
    return _LOCKS[hash(key) % len(_LOCKS)]

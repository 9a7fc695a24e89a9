"""Waits on conditions."""

import time


def wait_until(check, what="the condition", timeout=60, every=0.05):
    """Returns the first true value of `check()`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what}; last saw {result!r}")
        time.sleep(every)
        every = min(every * 1.3, max(every, 0.5))
    return result

"""Runs the jobs of each minute, so that none can keep another from running."""

import logging
from collections.abc import Callable, Sequence

from factbus.aws.concurrently import concurrently
from factbus.aws.stack import Stack

Job = Callable[[Stack, float], object]
"""Takes the stack, and the time by which it should have returned."""

_MARGIN_SECONDS = 12
_log = logging.getLogger(__name__)


def run_jobs(stack: Stack, jobs: Sequence[Job], deadline: float) -> None:
    """Raises at the end if any failed, which the function-errors alarm then sees."""
    results = concurrently(lambda job: job(stack, deadline - _MARGIN_SECONDS), jobs)
    failures = [result for result in results if isinstance(result, Exception)]
    for failure in failures:
        _log.error("a job of the sweep failed", exc_info=failure)
    _log.info("swept", extra={"jobs": len(jobs), "failed": len(failures)})
    if failures:
        raise failures[0]

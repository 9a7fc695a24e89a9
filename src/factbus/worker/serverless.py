"""Runs an agent as a Lambda function, on the same desk as a machine's worker."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel

from factbus.aws.lambda_runtime import Again
from factbus.aws.queues import Message
from factbus.aws.stack import Stack
from factbus.domain.config.agent import AgentConsumer
from factbus.worker.agent import agent_duty
from factbus.worker.desk import Chain, Desk, Kept
from factbus.worker.loading import load_handler

DEFINITION_VARIABLE = "FACTBUS_AGENT"
_SETTLING_SECONDS = 15


class Definition(BaseModel):
    """All that the function knows of the config, which it has no right to read."""

    name: str
    consumer: AgentConsumer
    threads: int


class ServerlessAgent:
    def __init__(self, stack: Stack, desk: Desk, threads: int) -> None:
        self._stack = stack
        self._desk = desk
        self._threads = threads

    @classmethod
    def from_environment(cls, stack: Stack) -> "ServerlessAgent":
        given = Definition.model_validate_json(os.environ[DEFINITION_VARIABLE])
        handler = load_handler(given.consumer.handler or "")
        return cls(stack, Desk(stack, agent_duty(given.name, given.consumer, handler)), given.threads)

    def handle(self, messages: Sequence[Message], deadline: float) -> Again:
        desk = self._desk
        if desk.overrunning:
            # Only the end of this process stops a call that timed out. Lambda then starts a new one.
            self._stack.queues.hide([(message, 0) for message in messages])
            raise SystemExit(f"restarting: a call of {desk.duty.name} timed out and never returned")
        last_start = deadline - desk.duty.current()[0].timeout_seconds - _SETTLING_SECONDS

        def work_off(chain: Chain) -> Kept:
            return desk.work_off(chain, lambda: self._stack.now() <= last_start and not desk.overrunning)

        chains, kept = desk.sort(messages)
        with ThreadPoolExecutor(self._threads) as pool:
            for each in pool.map(work_off, chains):
                kept |= each
        desk.receipts.catch_up()
        return {message_id: max(0, at - self._stack.now()) for message_id, at in kept.items()}

"""Makes the caller for a consumer that this machine declares.

The live config gives only limits on time. What runs, and where it writes, comes from machine.yaml.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from factbus.config.machine_file import load_machine, place_of
from factbus.delivery.attempt import Caller
from factbus.domain import jsontext
from factbus.domain.answer import Answer
from factbus.domain.config import Config
from factbus.domain.config.action import Action
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.fact import DAY
from factbus.domain.templates import UnfitEventError
from factbus.errors import FactbusError
from factbus.machine.command import run_command
from factbus.machine.conductor import ConductorTask
from factbus.machine.files import append_line, write_file
from factbus.machine.memories import Memories
from factbus.machine.state_file import StateFile

Task = Callable[[Delivery, Event], Answer]


def machine_caller(name: str, config_folder: Path, config: Config) -> Caller | None:
    """None if this machine does not declare the consumer. Raises ConfigError for a broken machine.yaml."""
    consumer = config.consumers.get(name)
    if consumer is None or consumer.type not in ("conductor", "action"):
        return None
    machine, place = load_machine(config_folder), partial(place_of, config_folder)
    if consumer.type == "conductor" and (conductor := machine.conductors.get(name)):
        file = StateFile(place(conductor.state_file))
        task = ConductorTask(file, conductor.operations, consumer.timeout_seconds, _memory_seconds(config))
        return _TaskCaller(task)
    if consumer.type == "action" and (action := machine.actions.get(name)):
        memories = Memories(place(machine.memory_file))
        return _TaskCaller(_action_task(action, place, memories, consumer.timeout_seconds))
    return None


def _action_task(action: Action, place: Callable[[str], Path], memories: Memories, timeout: float) -> Task:
    if action.write:
        return partial(write_file, action.write, place(action.write.folder))
    if action.append:
        return partial(append_line, action.append, place(action.append.folder))
    if action.run:
        return partial(
            run_command, action.run, place(action.run.folder), action.run.timeout_seconds or timeout
        )
    assert action.remember
    return partial(memories.remember, action.remember)


def _memory_seconds(config: Config) -> float:
    """Twice the longest that a delivery can wait and then lie as a dead letter, before it is replayed."""
    letters = max(each.dead_letter_retention_days for each in config.categories.values()) * DAY
    return 2 * (letters + max(each.max_wait_seconds for each in config.consumers.values()))


class _TaskCaller:
    def __init__(self, task: Task) -> None:
        self._task = task

    def call(self, delivery: Delivery, body: bytes) -> Answer:
        try:
            return self._task(delivery, Event.model_construct(**jsontext.loads(body)))
        except UnfitEventError as error:
            return Answer(kind="refused", detail=str(error))
        except FactbusError as error:
            return Answer(kind="failed", detail=str(error))
        except OSError as error:  # its file name may hold event text
            return Answer(kind="failed", detail=f"cannot write where machine.yaml says: {error.strerror}")

    def confirm(self, delivery: Delivery) -> Answer:
        """Only a consumer whose type was changed can have an acknowledged delivery."""
        return Answer(kind="unconfirmed", detail="it was acknowledged by a consumer of another type")

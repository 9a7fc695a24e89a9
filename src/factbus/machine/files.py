"""The actions that write a file, or append a line to one."""

import fcntl
import os
from pathlib import Path

from factbus.domain.answer import Answer
from factbus.domain.config.action import FileAction
from factbus.domain.confinement import file_name
from factbus.domain.delivery import Delivery
from factbus.domain.event import Event
from factbus.domain.templates import (
    PLACEHOLDER,
    Fields,
    UnfitEventError,
    as_text,
    fields_of,
    filled,
    filled_text,
)
from factbus.machine.disk import replace_file
from factbus.producing.spool import open_private

_LINE_ENDS = str.maketrans({"\n": "\\n", "\r": "\\r"})


def write_file(action: FileAction, folder: Path, delivery: Delivery, event: Event) -> Answer:
    fields = fields_of(event, str(delivery.key))
    content = as_text(filled(action.content, fields))
    replace_file(_target(action, folder, fields), content.encode())
    return Answer(kind="completed")


def append_line(action: FileAction, folder: Path, delivery: Delivery, event: Event) -> Answer:
    fields = fields_of(event, str(delivery.key))
    if isinstance(action.content, str):  # event text must not pass for a line of its own
        line = filled_text(action.content, fields, lambda text: text.translate(_LINE_ENDS))
    else:
        line = as_text(filled(action.content, fields))
    with open_private(_target(action, folder, fields)) as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(line.removesuffix("\n").encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return Answer(kind="completed")


def _target(action: FileAction, folder: Path, fields: Fields) -> Path:
    path = (folder / file_name(action.path, fields)).resolve()
    if PLACEHOLDER.search(action.path) and not path.is_relative_to(folder.resolve()):
        raise UnfitEventError("path: a symbolic link leads it out of the folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path

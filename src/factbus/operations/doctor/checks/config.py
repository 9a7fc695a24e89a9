"""The folder, the live config and the deployed one agree."""

from collections.abc import Iterator

from factbus.domain.config_changes import differences, waiting_for_deploy
from factbus.operations.doctor import Diagnosis, Exam

_NAMED = 5


def check(exam: Exam) -> Iterator[Diagnosis]:
    store, live = exam.stack.live_config, exam.live
    pointer = store.pointer()
    if pointer.live != live.key:
        yield Diagnosis(
            "error", "the newest config is unreadable, and an older one runs: run `factbus apply`"
        )
    if exam.folder is None:
        yield Diagnosis("warning", "no config folder to compare with the live config: pass --config")
    elif changed := [change.subject for change in differences(live.config, exam.folder)]:
        named = ", ".join(changed[:_NAMED]) + (" and more" if len(changed) > _NAMED else "")
        yield Diagnosis("warning", f"the folder differs from the live config in {named}: run `factbus apply`")
    else:
        yield Diagnosis("ok", f"the live config {live.config.version} is the folder's")
    for waiting in waiting_for_deploy(live.config, store.read(pointer.deployed), pointer.layout):
        yield Diagnosis("warning", waiting)

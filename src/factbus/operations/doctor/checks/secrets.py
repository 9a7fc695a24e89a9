"""Every secret that a consumer names is set."""

from collections import defaultdict
from collections.abc import Iterator

from factbus.operations.doctor import Diagnosis, Exam


def check(exam: Exam) -> Iterator[Diagnosis]:
    stored = set(exam.stack.secrets.names())
    missing = defaultdict(list)
    for name, consumer in exam.live.config.consumers.items():
        for secret in set(consumer.secret_names) - stored:
            missing[secret].append(name)
    for secret, consumers in missing.items():
        yield Diagnosis("error", f"{', '.join(consumers)} need {secret}: run `factbus secret set {secret}`")
    if not missing:
        yield Diagnosis("ok", "every secret that a consumer names is set")

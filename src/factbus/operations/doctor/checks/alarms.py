"""Someone would hear an alarm, and none is sounding."""

from collections.abc import Iterator

from factbus.aws.alarms import sounding, subscribers
from factbus.domain.alarms import topic_name
from factbus.operations.doctor import Diagnosis, Exam


def check(exam: Exam) -> Iterator[Diagnosis]:
    topic, subscribed = topic_name(exam.stack.names), subscribers(exam.stack)
    if subscribed is None:
        yield Diagnosis("error", f"the topic {topic} does not exist: revert the drift with CloudFormation")
        return
    if not subscribed:
        advice = "set alerts.email in settings.yaml and deploy, or subscribe to it yourself"
        yield Diagnosis("warning", f"no one is subscribed to {topic}, so no one hears the alarms: {advice}")
    for each in subscribed:
        if not each.confirmed:
            who = (
                each.endpoint if each.protocol == "email" else f"an {each.protocol} endpoint"
            )  # no URL's token
            yield Diagnosis("warning", f"{who} has not confirmed {topic}: follow the link that AWS sent it")
    if confirmed := sum(each.confirmed for each in subscribed):
        yield Diagnosis("ok", f"{topic} has {confirmed} confirmed subscriber{'s' * (confirmed != 1)}")
    for alarm in sounding(exam.stack):
        yield Diagnosis("warning", f"the alarm {alarm} is sounding: see docs/runbooks.md")

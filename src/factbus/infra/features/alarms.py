"""CloudWatch alarms and their SNS topic. They need nothing of factbus to be working."""

from typing import Any, cast

from aws_cdk import CfnOutput, Stack
from aws_cdk import aws_cloudwatch as cloudwatch
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_sns as sns
from constructs import Construct

from factbus.aws.metrics import DIMENSION, NAMESPACE, Metric
from factbus.domain.alarms import Alarm, alarm_name, topic_name
from factbus.health.pulse import SILENT_SECONDS
from factbus.infra.access import allow
from factbus.infra.parts import Parts
from factbus.infra.target import Target
from factbus.infra.waivers import waive_prefixes

ORDER = 100  # after every feature that makes a function
_OLDEST_INTAKE_SECONDS = 300
_Watched = dict[str, Any]
"""The properties of an alarm that say what it measures."""


class Alarms(Construct):
    """They name what they watch: a reference would take one of the nested stack's 200 parameters."""

    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        self._parts, self._home = parts, parts.nested("AlarmSet")
        self._topic_arn = self._make_topic().topic_arn
        for address in dict.fromkeys(parts.config.settings.alerts.email):
            sns.CfnSubscription(
                self._home, f"Email-{address}", protocol="email", endpoint=address, topic_arn=self._topic_arn
            )
        self._watch_the_review()
        self._watch_queues()
        self._watch_functions()
        if parts.target is not Target.MINISTACK:  # it refuses an alarm on a query
            self._watch_rules()

    def _make_topic(self) -> sns.Topic:
        names, access = self._parts.names, self._parts.access
        # Not encrypted: CloudWatch cannot publish under alias/aws/sns, and an alarm holds no event text.
        topic = sns.Topic(self, "Topic", topic_name=topic_name(names), enforce_ssl=True)
        alarms = access.arn("cloudwatch", f"alarm:{names.resource('*')}")
        topic.add_to_resource_policy(  # a policy of its own replaces the default, which let CloudWatch in
            iam.PolicyStatement(
                principals=[iam.ServicePrincipal("cloudwatch.amazonaws.com")],
                actions=["sns:Publish"],
                resources=[topic.topic_arn],
                conditions={
                    "ArnLike": {"aws:SourceArn": alarms},
                    "StringEquals": {"aws:SourceAccount": Stack.of(self).account},
                },
            )
        )
        CfnOutput(self, "TopicArn", value=topic.topic_arn, description="Subscribe to it to hear the alarms")
        for_doctor = [
            *allow("sns", ["ListSubscriptionsByTopic"], [topic.topic_arn]),
            # A listing by prefix is authorised against every alarm of the account.
            *allow("cloudwatch", ["DescribeAlarms"], [access.arn("cloudwatch", "alarm:*")]),
            *access.on_ministack("cloudwatch", "DescribeAlarms"),
        ]
        operator = cast(
            iam.ManagedPolicy, self._parts.root.node.find_child("Policies").node.find_child("Operator")
        )
        operator.add_statements(*for_doctor)
        waive_prefixes(operator, for_doctor)
        return topic

    def _watch_the_review(self) -> None:
        def own(metric: Metric) -> _Watched:
            return _metric(NAMESPACE, metric, DIMENSION, self._parts.names.stage)

        longest = self._parts.config.settings.alerts.longest_wait
        self._alarm(
            "heartbeat-missing",
            "No heartbeat has crossed the bus for two minutes, or the sweep has stopped",
            own("HeartbeatAgeSeconds"),
            above=SILENT_SECONDS,
            minutes=2,
            silence_breaches=True,
        )
        waited = f"A delivery has waited for more than {longest:g} s"
        self._alarm("oldest-waiting-delivery", waited, own("OldestWaitingSeconds"), above=longest)
        self._alarm("silent-worker", "Deliveries wait for a worker that is not running", own("SilentWorkers"))

    def _watch_queues(self) -> None:
        names, queues = self._parts.names, self._parts.queues
        for registry in queues.dlqs:
            depth = _metric("AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", names.dlq(registry))
            self._alarm("dlq-depth", "There are open dead letters", depth, subject=registry)
        intakes: dict[str, str] = {which: names.intake(which) for which in queues.intake}
        for which, queue in {**intakes, "transport": names.transport_dlq}.items():
            age = _metric("AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", queue)
            what = f"An event has waited five minutes in {queue}"
            self._alarm("oldest-intake-message", what, age, subject=which, above=_OLDEST_INTAKE_SECONDS)

    def _watch_functions(self) -> None:
        for name, function in self._parts.functions.items():
            if name != "setup":  # it runs only in a deploy, which fails with it
                deployed = cast(lambda_.CfnFunction, function.node.default_child).function_name or ""
                errors = _metric("AWS/Lambda", "Errors", "FunctionName", deployed, statistic="Sum")
                what = f"The function {deployed} crashed or timed out"
                self._alarm("function-errors", what, errors, subject=name, held_minutes=5)

    def _watch_rules(self) -> None:
        # The metric is kept by rule, and a query sums any number of them in one alarm.
        query = (
            'SELECT SUM(InvocationsFailedToBeSentToDlq) FROM SCHEMA("AWS/Events", EventBusName, RuleName) '
            f"WHERE EventBusName = '{self._parts.names.bus}'"
        )
        failed = cloudwatch.CfnAlarm.MetricDataQueryProperty(
            id="failed", expression=query, period=60, return_data=True
        )
        self._alarm(
            "failed-dlq-sends",
            "A rule could hand an event neither to its queue nor to its dead-letter queue",
            {"metrics": [failed]},
            held_minutes=5,
        )

    def _alarm(
        self,
        alarm: Alarm,
        what: str,
        watched: _Watched,
        *,
        subject: str | None = None,
        above: float = 0,
        minutes: int = 1,
        held_minutes: int = 0,
        silence_breaches: bool = False,
    ) -> None:
        """`held_minutes` keeps it sounding between failures, so that a run of them makes one email."""
        cloudwatch.CfnAlarm(
            self._home,
            f"{alarm}_{subject}" if subject else alarm,
            alarm_name=alarm_name(self._parts.names, alarm, subject),
            alarm_description=f"{what}. Run `factbus status`, and see docs/runbooks.md#{alarm}",
            **watched,
            comparison_operator="GreaterThanThreshold",
            threshold=above,
            datapoints_to_alarm=minutes,
            evaluation_periods=max(minutes, held_minutes),
            treat_missing_data="breaching" if silence_breaches else "notBreaching",
            alarm_actions=[self._topic_arn],
            ok_actions=[self._topic_arn],
        )


def _metric(namespace: str, name: str, dimension: str, value: str, statistic: str = "Maximum") -> _Watched:
    return {
        "namespace": namespace,
        "metric_name": name,
        "dimensions": [cloudwatch.CfnAlarm.DimensionProperty(name=dimension, value=value)],
        "statistic": statistic,
        "period": 60,
    }


construct = Alarms

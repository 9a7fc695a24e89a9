"""AWS schedules -> a queue -> the schedule function. The queue keeps a firing while the bus is away."""

from aws_cdk import Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_scheduler as scheduler
from constructs import Construct

from factbus.domain.firing import SCHEDULE_SOURCE
from factbus.infra.parts import Parts
from factbus.schedules.triggers import aws_triggers, emulator_trigger

_QUEUE = "schedule"
_TIMEOUT_SECONDS = 30


class Schedules(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        schedules, access = parts.config.settings.schedules, parts.access
        if not schedules:
            return
        queue = parts.queues.add(_QUEUE, _TIMEOUT_SECONDS, enforce_ssl=not parts.target.emulated)
        dlq = parts.queues.transport_dlq
        function = parts.runtime.make_function(
            "schedule",
            timeout_seconds=_TIMEOUT_SECONDS,
            memory_mb=512,
            rights=access.publish(SCHEDULE_SOURCE) + access.consume(_QUEUE),
        )
        parts.feed(self, function, _QUEUE, concurrency=2)
        own_account = {"StringEquals": {"aws:SourceAccount": Stack.of(self).account}}
        role = iam.Role(
            self,
            "Role",
            assumed_by=iam.ServicePrincipal("scheduler.amazonaws.com", conditions=own_account),
            inline_policies={"Send": iam.PolicyDocument(statements=access.send(_QUEUE, "transport_dlq"))},
        )
        triggers = [emulator_trigger(schedules)] if parts.target.emulated else aws_triggers(schedules)
        # One level down, where CDK adds a hash to each id: a-b and ab would otherwise share one.
        home = Construct(parts.nested("Firings"), "Schedule")
        for trigger in triggers:
            scheduler.CfnSchedule(
                home,
                trigger.name,
                description=f"{parts.names.bus}: {trigger.name}",
                schedule_expression=trigger.expression,
                schedule_expression_timezone=trigger.timezone,
                flexible_time_window=scheduler.CfnSchedule.FlexibleTimeWindowProperty(mode="OFF"),
                target=scheduler.CfnSchedule.TargetProperty(
                    arn=queue.queue_arn,
                    role_arn=role.role_arn,
                    input=trigger.message,
                    dead_letter_config=scheduler.CfnSchedule.DeadLetterConfigProperty(arn=dlq.queue_arn),
                    retry_policy=scheduler.CfnSchedule.RetryPolicyProperty(
                        maximum_event_age_in_seconds=86400, maximum_retry_attempts=185
                    ),
                ),
            )
        # A rate fires as soon as it exists, and its event needs the rules and the new taxonomy.
        parts.nested("Firings").node.add_dependency(*map(scope.node.find_child, ("Setup", "Rules")))


construct = Schedules

"""The bus's rules: those that the routes compile to, and the catch-all."""

import json
from collections.abc import Mapping
from typing import Any

from aws_cdk import aws_events as events
from constructs import Construct

from factbus.domain.names import Intake
from factbus.domain.rules import CATCH_ALL, compile_rules
from factbus.infra.parts import Parts


class Rules(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        self._parts = parts
        for rule in compile_rules(parts.config):
            self._rule(rule.name, rule.priority, rule.pattern, rule.description)
        self._rule(CATCH_ALL, "catch-all", {"source": [{"prefix": ""}]}, "Whatever the other rules miss")

    def _rule(self, name: str, intake: Intake, pattern: Mapping[str, Any], description: str) -> None:
        # Not `events.Rule`, whose queue target adds a statement to the queue's policy for every rule.
        queues = self._parts.queues
        target = events.CfnRule.TargetProperty(
            id="intake",
            arn=queues.intake[intake].queue_arn,
            dead_letter_config=events.CfnRule.DeadLetterConfigProperty(arn=queues.transport_dlq.queue_arn),
        )
        rule = events.CfnRule(
            self,
            f"Rule-{name}",
            name=name,
            description=description,
            event_bus_name=self._parts.bus.event_bus_name,
            state="ENABLED",
            targets=[target],
        )
        # As ASCII text: in an object, CloudFormation refuses null and reads a field named Ref as its own.
        rule.add_property_override("EventPattern", json.dumps(pattern))

"""What `doctor` asks AWS about the deployed resources."""

import json
from typing import Any, NamedTuple

from factbus.aws.clients import Clients


class DeployedRule(NamedTuple):
    pattern: Any
    enabled: bool
    queues: tuple[str, ...]


def deployed_rules(clients: Clients, bus: str) -> dict[str, DeployedRule]:
    events = clients["events"]
    rules = {}
    for rule in events.get_paginator("list_rules").paginate(EventBusName=bus).search("Rules[]"):
        targets = events.list_targets_by_rule(Rule=rule["Name"], EventBusName=bus)["Targets"]
        queues = tuple(target["Arn"].rpartition(":")[2] for target in targets)
        pattern = json.loads(rule.get("EventPattern") or "null")
        rules[rule["Name"]] = DeployedRule(pattern, rule["State"] != "DISABLED", queues)
    return rules


def account_concurrency(clients: Clients) -> int:
    return int(clients["lambda"].get_account_settings()["AccountLimit"]["ConcurrentExecutions"])

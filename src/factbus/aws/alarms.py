"""What AWS says of the stack's alarms and of who hears them."""

from typing import NamedTuple

from botocore.exceptions import ClientError

from factbus.aws.clients import error_code
from factbus.aws.stack import Stack
from factbus.domain.alarms import topic_name


class Subscriber(NamedTuple):
    protocol: str
    endpoint: str
    confirmed: bool


def subscribers(stack: Stack) -> list[Subscriber] | None:
    """None if there is no topic."""
    sns = stack.clients["sns"]
    arn = f"arn:{sns.meta.partition}:sns:{sns.meta.region_name}:{stack.manifest.account}:"
    pages = sns.get_paginator("list_subscriptions_by_topic").paginate(TopicArn=arn + topic_name(stack.names))
    try:
        return [
            Subscriber(each["Protocol"], each["Endpoint"], each["SubscriptionArn"].startswith("arn:"))
            for each in pages.search("Subscriptions[]")
            if each and each["SubscriptionArn"] != "Deleted"
        ]
    except ClientError as error:
        if error_code(error) == "NotFound":
            return None
        raise


def sounding(stack: Stack) -> list[str]:
    paginator = stack.clients["cloudwatch"].get_paginator("describe_alarms")
    pages = paginator.paginate(AlarmNamePrefix=stack.names.resource(""), StateValue="ALARM")
    return [alarm["AlarmName"] for page in pages for alarm in page.get("MetricAlarms", ())]

"""Tells cdk-nag why a rule does not apply."""

from typing import Any

import jsii
from aws_cdk import Acknowledgment, Stack, Validations
from aws_cdk import aws_iam as iam
from constructs import IConstruct, IValidation


def waive(construct: IConstruct, rule: str, reason: str) -> None:
    Validations.of(construct).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))


def waive_prefixes(holder: IConstruct, statements: list[iam.PolicyStatement]) -> None:
    """Waives each grant by prefix in these statements. A bare `*` and a wildcard action stay findings."""
    holder.node.add_validation(_Prefixes(holder, statements))


@jsii.implements(IValidation)
class _Prefixes:
    """Runs with the validations, as a finding names its resource in the form that it has only by then."""

    def __init__(self, holder: IConstruct, statements: list[iam.PolicyStatement]) -> None:
        self._holder = holder
        self._arns = {arn for each in statements for arn in each.resources if "*" in arn and arn != "*"}

    def validate(self) -> list[str]:
        reason = "A prefix within this stage: names under it are not known, or too many, to list."
        for arn in Stack.of(self._holder).resolve(sorted(self._arns)):
            waive(self._holder, f"IAM5[Resource::{_as_in_finding(arn)}]", reason)
        return []


def _as_in_finding(value: Any) -> str:
    match value:
        case {"Fn::Join": [str(separator), pieces]}:
            return separator.join(map(_as_in_finding, pieces))
        case {"Fn::GetAtt": [resource, attribute]}:
            return f"<{resource}.{attribute}>"
        case {"Ref": name}:
            return f"<{name}>"
        case {"Fn::Sub": str(text)}:
            return text.replace("${", "<").replace("}", ">")
    return str(value)

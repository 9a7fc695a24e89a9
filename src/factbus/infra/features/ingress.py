"""The ingress function and its public URL. Without a declared source, neither exists."""

from aws_cdk import CfnOutput
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from constructs import Construct

from factbus.aws import schema
from factbus.domain.payload_ref import UPLOAD_PREFIX
from factbus.infra.access import CHORES_QUEUE, Statements, allow, leading_keys
from factbus.infra.parts import Parts


class Ingress(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        if not parts.config.settings.ingress:
            return
        function = parts.runtime.make_function("ingress", timeout_seconds=60, rights=_rights(parts))
        # New code reads an old config, but old code may not read a new one.
        scope.node.find_child("Setup").node.find_child("LiveConfig").node.add_dependency(function)
        # GitHub and Alertmanager cannot sign for IAM, so the function checks each source's secret.
        url = lambda_.FunctionUrl(self, "Url", function=function, auth_type=lambda_.FunctionUrlAuthType.NONE)
        operator = scope.node.find_child("Policies").node.find_child("Operator")
        assert isinstance(operator, iam.ManagedPolicy)
        operator.add_statements(*allow("lambda", ["GetFunctionUrlConfig"], [function.function_arn]))
        CfnOutput(self, "BaseUrl", value=url.url, description="Add the name of a source to it")


def _rights(parts: Parts) -> Statements:
    """Anyone can call it, so it reads no fact, changes no config, and knows only its sources' secrets."""
    access, sources = parts.access, parts.config.settings.ingress
    rights = access.state("GetItem") + access.objects(["GetObject"], schema.CONFIG_PREFIX)
    secrets = [f"parameter{parts.names.secrets_prefix}{source.secret}" for source in sources.values()]
    rights += allow("ssm", ["GetParameter"], [access.arn("ssm", each) for each in secrets])
    if producers := sorted({s.source or name for name, s in sources.items() if s.type != "reports"}):
        rights += [
            *access.bus("PutEvents", conditions={"ForAllValues:StringEquals": {"events:source": producers}}),
            *access.confirm_bus(),
            *access.objects(["PutObject"], UPLOAD_PREFIX),
            *access.read_manifest(),
        ]
    if any(source.type == "reports" for source in sources.values()):
        deliveries_only = leading_keys([f"{schema.delivery_key_prefix('*')}*"])
        counters_only = leading_keys([schema.consumer_state_key("*")])
        rights += [
            *allow("dynamodb", ["GetItem"], [parts.storage.facts.table_arn], deliveries_only),
            *access.update_deliveries(deliveries_only),
            *allow("dynamodb", ["UpdateItem"], [parts.storage.state.table_arn], counters_only),
            *access.send(CHORES_QUEUE),
        ]
    return rights


construct = Ingress

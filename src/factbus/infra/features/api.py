"""The HTTP API behind IAM auth, and its two policies."""

import json

from aws_cdk import CfnOutput, RemovalPolicy, Stack
from aws_cdk import aws_apigatewayv2 as gateway
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from factbus.api.access import HEALTH_PATHS
from factbus.infra.access import allow
from factbus.infra.parts import Parts
from factbus.infra.policies import managed_policy

_STAGE = "$default"
_FUNCTION_SECONDS = 29  # the gateway hangs up at 30
# The path and not the query, which holds event ids.
_LOGGED = ("requestId", "requestTime", "httpMethod", "path", "status", "identity.userArn")


class HttpApi(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        self._parts, access = parts, parts.access
        self._api = gateway.CfnApi(self, "Gateway", name=parts.names.resource("api"), protocol_type="HTTP")
        rights = [*access.share_state(), *access.record(), *access.queues(["GetQueueAttributes"], "*")]
        self._route_to(parts.runtime.make_function("api", timeout_seconds=_FUNCTION_SECONDS, rights=rights))
        self._add_stage()
        bus = parts.names.bus
        self.url = self._api.attr_api_endpoint
        self.health_policy = self._policy(
            "Health", f"Read the health of {bus}, and no event", [f"GET{path}" for path in HEALTH_PATHS]
        )
        self.operator_policy = self._policy(
            "Operator", f"Call the whole API of {bus}: read every payload, and replay", ["*"]
        )
        self._output("ApiUrl", self.url)
        self._output("ApiHealthPolicyArn", self.health_policy.managed_policy_arn)
        self._output("ApiOperatorPolicyArn", self.operator_policy.managed_policy_arn)

    def _route_to(self, function: lambda_.Function) -> None:
        integration = gateway.CfnIntegration(
            self,
            "Integration",
            api_id=self._api.ref,
            integration_type="AWS_PROXY",
            integration_uri=function.function_arn,
            payload_format_version="2.0",
        )
        gateway.CfnRoute(
            self,
            "Route",
            api_id=self._api.ref,
            route_key="ANY /api/{proxy+}",
            authorization_type="AWS_IAM",
            target=f"integrations/{integration.ref}",
        )
        gateways = iam.ServicePrincipal("apigateway.amazonaws.com")
        function.add_permission("FromGateway", principal=gateways, source_arn=self._arn("*"))

    def _add_stage(self) -> None:
        log = logs.LogGroup(
            self,
            "AccessLog",
            # Under this prefix, it takes no room in the account's one policy for log delivery.
            log_group_name=f"/aws/vendedlogs/{self._parts.names.resource('api')}",
            retention=logs.RetentionDays.ONE_MONTH,
            removal_policy=RemovalPolicy.DESTROY,
        )
        line = json.dumps({name: f"$context.{name}" for name in _LOGGED})
        gateway.CfnStage(
            self,
            "Stage",
            api_id=self._api.ref,
            stage_name=_STAGE,
            auto_deploy=True,
            access_log_settings=gateway.CfnStage.AccessLogSettingsProperty(
                destination_arn=log.log_group_arn, format=line
            ),
            # A busy reader must not take the account's functions away from ingest.
            default_route_settings=gateway.CfnStage.RouteSettingsProperty(
                throttling_rate_limit=20, throttling_burst_limit=40
            ),
        )

    def _arn(self, call: str) -> str:
        return self._parts.access.arn("execute-api", f"{self._api.ref}/{_STAGE}/{call}")

    def _policy(self, id: str, description: str, calls: list[str]) -> iam.ManagedPolicy:
        statements = allow("execute-api", ["Invoke"], list(map(self._arn, calls)))
        return managed_policy(self, id, description, statements)

    def _output(self, name: str, value: str) -> None:
        stack = Stack.of(self)
        # A second stage in the same stack gets a generated name.
        CfnOutput(self if stack.node.try_find_child(name) else stack, name, value=value)


construct = HttpApi

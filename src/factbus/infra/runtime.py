"""Makes the stack's Lambda functions, which share one bundle and have a role each."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import cast

from aws_cdk import Annotations, CfnResource, Duration, RemovalPolicy
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_logs as logs
from constructs import Construct

from factbus.domain.names import Names
from factbus.infra import bundle
from factbus.infra.access import Statements
from factbus.infra.staging import staged
from factbus.infra.target import Target
from factbus.infra.waivers import waive, waive_prefixes

_LONGEST_NAME = 64


class Runtime(Construct):
    def __init__(self, scope: Construct, id: str, *, names: Names, target: Target, manifest: str) -> None:
        super().__init__(scope, id)
        self._names, self._manifest = names, manifest
        self._architecture = lambda_.Architecture.ARM_64 if target.arm else lambda_.Architecture.X86_64
        self._code = staged(self, bundle.function_code(target), ".zip")
        self._layer = lambda_.LayerVersion(
            self,
            "Dependencies",
            code=lambda_.Code.from_asset(str(bundle.dependency_layer(target))),
            layer_version_name=names.resource("dependencies"),
        )
        self.functions: dict[str, lambda_.Function] = {}
        if bundle.interpreter(target) is None:
            Annotations.of(self).add_warning_v2(
                "factbus:no-bytecode",
                f"No Python {target.python} was found, so the functions ship without bytecode and start "
                f"more slowly. Run `uv python install {target.python}` and deploy again.",
            )

    def make_function(
        self,
        name: str,
        *,
        timeout_seconds: int,
        rights: Statements,
        handler: str | None = None,
        memory_mb: int = 1024,
        environment: Mapping[str, str] | None = None,
        layers: Sequence[lambda_.ILayerVersion] = (),
        scope: Construct | None = None,
    ) -> lambda_.Function:
        """Runs `functions/<handler or name>.py`. It may write its own log, and do what `rights` allow."""
        home = Construct(scope or self, name)
        function_name = self._function_name(name)
        log = logs.LogGroup(
            home,
            "Log",
            log_group_name=f"/aws/lambda/{function_name}",
            retention=logs.RetentionDays.ONE_MONTH,
            removal_policy=RemovalPolicy.DESTROY,
        )
        role = iam.Role(home, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        log.grant_write(role)
        self.functions[name] = lambda_.Function(
            home,
            "Function",
            function_name=function_name,
            runtime=lambda_.Runtime.PYTHON_3_13,
            architecture=self._architecture,
            code=lambda_.Code.from_asset(self._code),
            layers=[self._layer, *layers],
            handler=f"functions.{handler or name}.handler",
            timeout=Duration.seconds(timeout_seconds),
            memory_size=memory_mb,
            role=role,
            initial_policy=rights,
            log_group=log,
            recursive_loop=lambda_.RecursiveLoop.ALLOW,  # ingest counts hops itself; Lambda would drop events
            environment={
                "FACTBUS_MANIFEST": self._manifest,
                "POWERTOOLS_SERVICE_NAME": name,
                **(environment or {}),
            },
        )
        waive(home, "L1", "The bundle is built and tested for Python 3.13, supported until June 2029.")
        waive_prefixes(role, rights)
        resource = cast(CfnResource, self.functions[name].node.default_child)
        # CDK writes a DependsOn for the role, which cfn-lint finds needless.
        resource.add_metadata("cfn-lint", {"config": {"ignore_checks": ["W3005"]}})
        return self.functions[name]

    def _function_name(self, name: str) -> str:
        whole = self._names.resource(name)
        if len(whole) <= _LONGEST_NAME:
            return whole
        return f"{whole[: _LONGEST_NAME - 9]}-{hashlib.sha256(whole.encode()).hexdigest()[:8]}"

"""Makes the deployed config the live one, once all that it needs exists."""

from aws_cdk import CustomResource, Duration
from aws_cdk import aws_s3_assets as assets
from constructs import Construct

from factbus.aws import schema
from factbus.domain.names import DEFAULT_SIGNING_SECRET
from factbus.infra import timeouts
from factbus.infra.access import allow
from factbus.infra.parts import Parts
from factbus.infra.staging import staged


class Setup(Construct):
    def __init__(self, scope: Construct, id: str, parts: Parts) -> None:
        super().__init__(scope, id)
        access, readers = parts.access, list(parts.functions.values())
        config = assets.Asset(self, "Config", path=staged(self, parts.config.to_json().encode(), ".json"))
        function = parts.runtime.make_function(
            "setup",
            timeout_seconds=timeouts.SETUP_SECONDS,
            memory_mb=512,
            rights=[
                *access.share_state(),
                *access.list_bucket(),
                *access.objects(["PutObject"], schema.CONFIG_PREFIX),
                *access.secrets("GetParameter", "PutParameter", name=DEFAULT_SIGNING_SECRET),
                # Not this one key: a rollback reads the last config, and IAM takes a while to change.
                *allow("s3", ["GetObject"], [config.bucket.arn_for_objects("*.json")]),
            ],
        )
        resource = CustomResource(
            self,
            "LiveConfig",
            resource_type="Custom::FactbusConfig",
            service_token=function.function_arn,
            service_timeout=Duration.minutes(5),
            properties={"ConfigBucket": config.s3_bucket_name, "ConfigKey": config.s3_object_key},
        )
        # New code reads an old config, but old code may not read a new one.
        resource.node.add_dependency(parts.queues, *readers)

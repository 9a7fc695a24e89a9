"""The two tables and the bucket. They outlive the stack, so CloudFormation chooses their names."""

from dataclasses import asdict

from aws_cdk import Duration, RemovalPolicy, Stack
from aws_cdk import aws_dynamodb as dynamodb
from aws_cdk import aws_s3 as s3
from aws_cdk import aws_ssm as ssm
from constructs import Construct

from factbus.aws import schema
from factbus.aws.manifest import Manifest
from factbus.domain.names import Names
from factbus.infra.target import Target
from factbus.infra.waivers import waive


class Storage(Construct):
    def __init__(self, scope: Construct, id: str, *, names: Names, target: Target) -> None:
        super().__init__(scope, id)
        self.facts = self._table("Facts")
        for index in schema.INDEXES:
            self._add_index(index)
        self.state = self._table("State")
        self.bucket = self._bucket(target)
        stack = Stack.of(self)
        manifest = Manifest(
            stage=names.stage,
            account=stack.account,
            facts_table=self.facts.table_name,
            state_table=self.state.table_name,
            bucket=self.bucket.bucket_name,
        )
        self.manifest_json = stack.to_json_string(asdict(manifest))
        self.manifest_parameter = ssm.StringParameter(
            self,
            "Manifest",
            parameter_name=names.manifest_parameter,
            string_value=self.manifest_json,
            description=f"Where the tables and the bucket of {names.bus} are",
        )

    def _table(self, id: str) -> dynamodb.Table:
        return dynamodb.Table(
            self,
            id,
            partition_key=_text("pk"),
            sort_key=_text("sk"),
            billing_mode=dynamodb.BillingMode.PAY_PER_REQUEST,
            time_to_live_attribute=schema.TTL_ATTRIBUTE,
            point_in_time_recovery_specification=dynamodb.PointInTimeRecoverySpecification(
                point_in_time_recovery_enabled=True
            ),
            removal_policy=RemovalPolicy.RETAIN,
        )

    def _add_index(self, index: schema.Index) -> None:
        projection = dynamodb.ProjectionType
        self.facts.add_global_secondary_index(
            index_name=index.name,
            partition_key=_text(index.partition_key),
            sort_key=dynamodb.Attribute(name=index.sort_key, type=dynamodb.AttributeType.NUMBER),
            projection_type=projection.INCLUDE if index.projected else projection.KEYS_ONLY,
            non_key_attributes=list(index.projected) or None,
        )

    def _bucket(self, target: Target) -> s3.Bucket:
        bucket = s3.Bucket(
            self,
            "Bucket",
            block_public_access=s3.BlockPublicAccess.BLOCK_ALL,
            encryption=s3.BucketEncryption.S3_MANAGED,
            enforce_ssl=not target.emulated,
            lifecycle_rules=[
                *(
                    s3.LifecycleRule(prefix=prefix, expiration=Duration.days(days))
                    for prefix, days in schema.EXPIRY_DAYS.items()
                ),
                s3.LifecycleRule(abort_incomplete_multipart_upload_after=Duration.days(1)),
            ],
            removal_policy=RemovalPolicy.RETAIN,
        )
        waive(bucket, "S1", "Access logs need a second bucket; CloudTrail data events serve where wanted.")
        return bucket


def _text(name: str) -> dynamodb.Attribute:
    return dynamodb.Attribute(name=name, type=dynamodb.AttributeType.STRING)

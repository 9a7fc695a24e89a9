"""Deploys the baselines beside factbus: same emulator, same libraries, IAM enforced, batches of 10."""

import json
from pathlib import Path

from benchmarks.meter import zipped
from benchmarks.rig import Pipeline, Rig

_CONCURRENCY = 3  # of each queue; on two cores it is faster than 2 and than 5


def create_textbook_table(dynamodb) -> None:
    dynamodb.create_table(
        TableName="textbook",
        BillingMode="PAY_PER_REQUEST",
        KeySchema=[{"AttributeName": "id", "KeyType": "HASH"}],
        AttributeDefinitions=[{"AttributeName": "id", "AttributeType": "S"}],
    )


def deploy_textbook(rig: Rig) -> Pipeline:
    create_textbook_table(rig.stack.clients["dynamodb"])
    return _deploy(rig, "textbook", [f"{rig.sink.url}/a", f"{rig.sink.url}/b"])


def deploy_floor(rig: Rig) -> Pipeline:
    return _deploy(rig, "floor", [f"{rig.sink.url}/a {rig.sink.url}/b"])


def _deploy(rig: Rig, name: str, urls_by_queue: list[str]) -> Pipeline:
    """A bus, and for each entry a rule, a queue and a function."""
    events, functions = rig.stack.clients["events"], rig.stack.clients["lambda"]
    ingest = functions.get_function_configuration(FunctionName=rig.stack.names.resource("ingest"))
    events.create_event_bus(Name=name)
    role, queues = _role(rig, name), [f"{n}_{name}" for n in range(len(urls_by_queue))]
    for queue, urls in zip(queues, urls_by_queue, strict=True):
        arn = _queue(rig, queue)
        events.put_rule(Name=queue, EventBusName=name, EventPattern='{"detail-type": ["bench.two"]}')
        events.put_targets(Rule=queue, EventBusName=name, Targets=[{"Id": "queue", "Arn": arn}])
        functions.create_function(
            FunctionName=queue,
            Runtime=ingest["Runtime"],
            Role=role,
            Handler=f"{name}.handler",
            Code={"ZipFile": zipped({f"{name}.py": Path(__file__).with_name(f"{name}.py")})},
            Layers=[ingest["Layers"][0]["Arn"]],
            Timeout=30,
            Environment={"Variables": {"URLS": urls}},
        )
        rig.meter.attach(queue)
        functions.create_event_source_mapping(
            EventSourceArn=arn,
            FunctionName=queue,
            BatchSize=10,
            FunctionResponseTypes=["ReportBatchItemFailures"],
            ScalingConfig={"MaximumConcurrency": _CONCURRENCY},
        )
    return Pipeline(name, queues)


def _policy(**statement: object) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})


def _role(rig: Rig, name: str) -> str:
    iam = rig.stack.clients["iam"]
    trust = _policy(Principal={"Service": "lambda.amazonaws.com"}, Action="sts:AssumeRole")
    arn = iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
    rights = _policy(Action=["dynamodb:*", "sqs:*", "logs:*"], Resource="*")
    iam.put_role_policy(RoleName=name, PolicyName=name, PolicyDocument=rights)
    return arn


def _queue(rig: Rig, name: str) -> str:
    sqs = rig.stack.clients["sqs"]
    policy = _policy(Principal={"Service": "events.amazonaws.com"}, Action="sqs:SendMessage", Resource="*")
    url = sqs.create_queue(QueueName=name, Attributes={"Policy": policy, "VisibilityTimeout": "180"})[
        "QueueUrl"
    ]
    return sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["QueueArn"])["Attributes"]["QueueArn"]

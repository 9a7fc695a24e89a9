"""The pipeline that Powertools' own guides lead to. One such function serves each consumer's queue."""

import json
import os
import time
from datetime import datetime
from typing import Any
from uuid import UUID

import boto3
import urllib3
from aws_lambda_powertools import Logger
from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.idempotency import (
    DynamoDBPersistenceLayer,
    IdempotencyConfig,
    idempotent_function,
)
from aws_lambda_powertools.utilities.idempotency.exceptions import IdempotencyAlreadyInProgressError
from pydantic import BaseModel

CONSUMER, TABLE = os.environ["URLS"], "textbook"
logger, http, dynamodb = Logger(), urllib3.PoolManager(), boto3.client("dynamodb")
processor = BatchProcessor(EventType.SQS)
config = IdempotencyConfig(event_key_jmespath="[source, id]")


class Payload(BaseModel):
    text: str


class Envelope(BaseModel):
    id: str
    category: str
    type: str
    source: str
    timestamp: datetime
    correlation_id: UUID
    payload: Payload


def once(prefix: str) -> Any:
    store = DynamoDBPersistenceLayer(table_name=TABLE, boto3_client=dynamodb)
    return idempotent_function(
        data_keyword_argument="event", persistence_store=store, config=config, key_prefix=prefix
    )


@once("fact")
def record(event: dict) -> bool:
    dynamodb.put_item(TableName=TABLE, Item={"id": {"S": event["id"]}, "event": {"S": json.dumps(event)}})
    return True


@once(CONSUMER)
def deliver(event: dict) -> int:
    status = http.request("POST", CONSUMER, json=event, timeout=10).status
    outcome = {"id": {"S": f"{CONSUMER} {event['id']}"}, "status": {"N": str(status)}}
    dynamodb.put_item(TableName=TABLE, Item=outcome)
    dynamodb.update_item(
        TableName=TABLE,
        Key={"id": {"S": CONSUMER}},
        UpdateExpression="ADD delivered :one",
        ExpressionAttributeValues={":one": {"N": "1"}},
    )
    logger.info("delivered", correlation_id=event["correlation_id"])
    return status


def handle_record(record_: Any) -> None:
    event = json.loads(record_.body)["detail"]
    Envelope.model_validate(event)
    for step in (record, deliver):
        # The guides fail the message here. Waiting spares the baseline a whole visibility timeout.
        for _ in range(500):
            try:
                step(event=event)
                break
            except IdempotencyAlreadyInProgressError:
                time.sleep(0.02)


def handler(event: dict, context: Any) -> Any:
    config.register_lambda_context(context)
    logger.info("batch")  # the emulator idles after an invocation that logs nothing
    return process_partial_response(event, lambda record: handle_record(record), processor, context)

"""What it takes to serve pull consumers, and nothing of anyone else's."""

from collections.abc import Iterable, Sequence

from factbus.aws import schema
from factbus.domain.pulling import possible_queues
from factbus.infra.access import CHORES_QUEUE, Statements, allow, leading_keys
from factbus.infra.parts import Parts


def serve(parts: Parts, consumers: Sequence[str]) -> Statements:
    """Their queues, receipts and scrubbed payloads. A receipt is checked by writing, so no row is read."""
    access = parts.access
    return [
        *access.consume(*(queue for name in consumers for queue in possible_queues(name))),
        *access.update_deliveries(leading_keys(f"{schema.delivery_key_prefix(name)}*" for name in consumers)),
        *access.objects(["GetObject"], *map(schema.outbox_prefix, consumers)),
        *access.send(CHORES_QUEUE),
    ]


def state_rows(parts: Parts, keys: Iterable[str], *actions: str) -> Statements:
    return allow("dynamodb", actions, [parts.storage.state.table_arn], leading_keys(keys))

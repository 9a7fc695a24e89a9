"""The shape of the two tables and the bucket. CDK creates it, and the adapters rely on it.

Both tables have the string keys `pk` and `sk`. The facts table holds all that can carry event text.
The state table holds none, so a grant on it is safe for anyone who may see health.
"""

from typing import NamedTuple

from factbus.domain.payload_ref import UPLOAD_PREFIX

FIRST_FORMAT = 1
FORMAT = 1
"""Stored as `v` in every row and message."""
TTL_ATTRIBUTE = "ttl"


class Index(NamedTuple):
    """A global index of the facts table, with a string partition key and a number sort key."""

    name: str
    partition_key: str
    sort_key: str
    projected: tuple[str, ...] = ()


_FILTERED = ("name", "kind", "consumer", "category", "status")
BY_TIME = Index("by_time", "k1", "at", _FILTERED)
BY_GROUP = Index("by_group", "k2", "at", _FILTERED)
BY_ALIAS = Index("by_alias", "k3", "at", _FILTERED)
BY_DUE = Index("by_due", "lane", "due")
INDEXES = (BY_TIME, BY_GROUP, BY_ALIAS, BY_DUE)

CONFIG_POINTER_KEY = "config"
"""The `pk` of the row in the state table that says which config is live."""
CONFIG_PREFIX = "config/"
KEPT_PREFIX = "kept/"
OUTBOX_PREFIX = "outbox/"
RELAY_OUTBOX = f"{OUTBOX_PREFIX}_relay/"
KEPT_DAYS = (45, 120, 400, 1200, 4000)
EXPIRY_DAYS = {
    UPLOAD_PREFIX: 30,  # an event can wait 14 days in an intake queue
    OUTBOX_PREFIX: 15,  # a doorbell can wait as long
    **{f"{KEPT_PREFIX}{days}/": days for days in KEPT_DAYS},
}
"""Lifecycle rules by prefix. They are fixed, so no change of config can cut an object's life short."""


def outbox_prefix(consumer: str) -> str:
    """Where a pull consumer's large events wait for it, already scrubbed."""
    return f"{OUTBOX_PREFIX}{consumer}/"


def delivery_key_prefix(consumer: str) -> str:
    """Leads the `pk` of a consumer's rows in the facts table, for `dynamodb:LeadingKeys`."""
    return f"D#{consumer}#"


def consumer_state_key(consumer: str) -> str:
    """The `pk` of a consumer's rows in the state table."""
    return f"C#{consumer}"

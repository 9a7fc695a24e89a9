"""Several conditional writes in one call. PartiQL is the one way to do that without a transaction."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.schema import FIRST_FORMAT, FORMAT
from factbus.aws.table import Row, StoreBusyError, Table, chunks, decode_row, encode, tries
from factbus.errors import FactbusError

_STATEMENTS_A_CALL = 25
_LOST = {"ConditionalCheckFailed", "DuplicateItem"}
_PASSING = {
    "InternalServerError",
    "ProvisionedThroughputExceeded",
    "RequestLimitExceeded",
    "ThrottlingError",
    "TransactionConflict",
}


class Statement(NamedTuple):
    key: tuple[str, str]
    request: dict[str, Any]
    revision: str | None = None
    """The one that it writes."""


class Outcome(NamedTuple):
    written: bool
    found: Row | None = None
    """The row that an update met in place of its revision."""


def inserting(table: Table, row: Row) -> Statement:
    """Unless the row exists."""
    present = {name: value for name, value in {**row, "v": FORMAT}.items() if value is not None}
    fields = ",".join(f"'{name}':?" for name in present)
    request = {
        "Statement": f'INSERT INTO "{table.name}" VALUE {{{fields}}}',
        "Parameters": [encode(value) for value in present.values()],
    }
    return Statement((row["pk"], row["sk"]), request)


def updating(table: Table, key: Row, revision: str, changes: Row) -> Statement:
    """If the row is still at this revision. `changes` holds the next as `rev`, and None removes."""
    if FORMAT > FIRST_FORMAT:  # only then can the row be of an older one
        changes = {**changes, "v": FORMAT}
    clauses = " ".join(f'REMOVE "{n}"' if value is None else f'SET "{n}"=?' for n, value in changes.items())
    values = [*changes.values(), key["pk"], key["sk"], revision]
    request = {
        "Statement": f'UPDATE "{table.name}" {clauses} WHERE "pk"=? AND "sk"=? AND "rev"=?',
        "Parameters": [encode(value) for value in values if value is not None],
        "ReturnValuesOnConditionCheckFailure": "ALL_OLD",
    }
    return Statement((key["pk"], key["sk"]), request, changes["rev"])


def execute(table: Table, statements: Sequence[Statement]) -> list[Outcome | None]:
    """Each stands or falls on its own. None is for one that DynamoDB kept refusing."""
    outcomes: list[Outcome | None] = [None] * len(statements)
    pending = list(range(len(statements)))
    try:
        for _ in tries():
            for batch in _batches(pending, statements):
                requests = [statements[at].request for at in batch]
                answers = table.client.batch_execute_statement(Statements=requests)["Responses"]
                for at, answer in zip(batch, answers, strict=True):
                    outcomes[at] = _outcome(answer.get("Error"), statements[at])
            pending = [at for at in pending if outcomes[at] is None]
            if not pending:
                break
    except StoreBusyError:
        pass
    except (BotoCoreError, ClientError):
        if not any(outcomes):  # otherwise the caller would have made writes that it does not know of
            raise
    return outcomes


def _batches(pending: list[int], statements: Sequence[Statement]) -> Iterator[Sequence[int]]:
    """DynamoDB refuses a batch that names a row twice, so a repeat goes in a later one."""
    while pending:
        first = {statements[at].key: at for at in reversed(pending)}
        yield from chunks(sorted(first.values()), _STATEMENTS_A_CALL)
        pending = [at for at in pending if first[statements[at].key] != at]


def _outcome(error: dict[str, Any] | None, statement: Statement) -> Outcome | None:
    if error is None:
        return Outcome(written=True)
    if error["Code"] in _PASSING:
        return None
    if error["Code"] not in _LOST:
        raise FactbusError(f"DynamoDB refused a write: {error['Code']}: {error.get('Message')}")
    found = decode_row(error["Item"]) if error.get("Item") else None
    # The SDK repeats a request whose response was lost, and the repeat then meets our own write.
    return Outcome(written=found is not None and found.get("rev", "") == statement.revision, found=found)

"""Records a fact through Powertools' idempotency utility.

The stock persistence layer commits apart from the business write, so a crash between the two could
lose or double a fact. In this one the idempotency record is the fact's own row, and the business
transaction writes it: a new, repeated or conflicting event costs one call, and new ones can share it.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from aws_lambda_powertools.utilities.idempotency import (
    BasePersistenceLayer,
    IdempotencyConfig,
    idempotent_function,
)
from aws_lambda_powertools.utilities.idempotency.exceptions import (
    IdempotencyItemAlreadyExistsError,
    IdempotencyItemNotFoundError,
    IdempotencyPersistenceLayerError,
    IdempotencyValidationError,
)
from aws_lambda_powertools.utilities.idempotency.persistence.datarecord import DataRecord

from factbus.aws.table import ConditionFailedError, Row, Table, Write
from factbus.errors import FactbusError

_CONFIG = IdempotencyConfig(
    event_key_jmespath="key", payload_validation_jmespath="content", raise_on_no_idempotency_key=True
)


class Verdict(NamedTuple):
    outcome: Literal["recorded", "duplicate", "conflict"]
    existing: Row | None = None


class _FactLayer(BasePersistenceLayer):
    """Serves one event."""

    def __init__(self, table: Table, transact: Callable[[Sequence[Write]], None]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._table = table
        self._transact = transact
        self.row: Row = {}
        self.writes: Sequence[Write] = ()
        self.existing: Row | None = None
        self.written = False

    def _generate_hash(self, data: Any) -> str:
        return str(data)  # the key and the content are hashes already

    def save_inprogress(self, data: dict[str, Any], remaining_time_in_millis: int | None = None) -> None:
        """Nothing is ever in progress: the work and its record commit together."""

    def _update_record(self, data_record: DataRecord) -> None:
        row = {**self.row, "content": data_record.payload_hash}
        try:
            self._transact([self._table.putting(row, "attribute_not_exists(#pk)"), *self.writes])
        except ConditionFailedError as failure:
            if 0 not in failure.rows:
                raise
            self.existing = failure.rows[0] or self._table.get({"pk": row["pk"], "sk": row["sk"]})
            self._validate_payload(data_record, self._get_record(data_record.idempotency_key))
            raise IdempotencyItemAlreadyExistsError from None
        self.written = True

    def _get_record(self, idempotency_key: str) -> DataRecord:
        if self.existing is None:
            raise IdempotencyItemNotFoundError
        return DataRecord(idempotency_key, status="COMPLETED", payload_hash=self.existing["content"])

    def _put_record(self, data_record: DataRecord) -> None:
        """Not reached, as nothing is saved in progress."""

    def _delete_record(self, data_record: DataRecord) -> None:
        """Powertools calls this whenever the work raises. The row may be another writer's fact."""


def record_once(
    table: Table,
    key: str,
    content: str,
    prepare: Callable[[], tuple[Row, Sequence[Write]]],
    shared: list[Write] | None = None,
) -> Verdict:
    """Commits the fact's row with the other writes, unless its identity is taken.

    With `shared`, they join that transaction, and nothing is recorded until the caller has committed it.
    """
    layer = _FactLayer(table, table.transact if shared is None else shared.extend)

    @idempotent_function(  # type: ignore[untyped-decorator]
        data_keyword_argument="identity", persistence_store=layer, config=_CONFIG, key_prefix="fact"
    )
    def stage(identity: dict[str, str]) -> None:
        layer.row, layer.writes = prepare()

    try:
        stage(identity={"key": key, "content": content})
    except IdempotencyPersistenceLayerError as wrapper:
        match wrapper.__cause__:
            case IdempotencyItemAlreadyExistsError():
                return Verdict("duplicate", layer.existing)
            case IdempotencyValidationError():
                return Verdict("conflict", layer.existing)
            case cause:
                raise cause or wrapper from None
    if not layer.written:
        raise FactbusError("nothing can be recorded while POWERTOOLS_IDEMPOTENCY_DISABLED is set")
    return Verdict("recorded")

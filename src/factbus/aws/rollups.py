"""What the minute's review leaves for the overview, in the state table.

pk       sk         holds
health   H#<hour>   every tally of an hour that is over
health   review     what the last review found, and the open alerts
"""

import zlib
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from factbus.aws.schema import TTL_ATTRIBUTE
from factbus.aws.table import Row, Table, new_revision
from factbus.domain import jsontext
from factbus.domain.decision import Record
from factbus.domain.episodes import Episode, Notice
from factbus.domain.figures import HOUR, HOURS_SHOWN, Tally
from factbus.domain.vitals import Activity, Backlog, Count

_PK = "health"
_REVIEW = {"pk": _PK, "sk": "review"}
_hour_decoder = msgspec.json.Decoder(dict[str, Tally])


class Review(Record, frozen=True):
    at: float = 0
    rolled_up_at: float = 0
    backlogs: dict[str, Backlog] = {}  # noqa: RUF012 - msgspec copies it
    dead_letters: dict[str, Count] = {}  # noqa: RUF012
    activity: dict[str, Activity] = {}  # noqa: RUF012
    """Outlasts the counters, for a consumer that is expected once a week."""
    episodes: tuple[Episode, ...] = ()
    unsent: tuple[Notice, ...] = ()
    revision: str = ""


class Rollups:
    def __init__(self, table: Table) -> None:
        self._table = table

    def hours(self, wanted: range) -> dict[int, dict[str, Tally]]:
        values = {"pk": _PK, "first": f"H#{wanted[0]}", "last": f"H#{wanted[-1]}"}
        rows = self._table.query("#pk = :pk AND #sk BETWEEN :first AND :last", values)
        return {int(row["sk"][2:]): _hour_decoder.decode(zlib.decompress(row["doc"])) for row in rows}

    def put_hour(self, hour: int, tallies: Mapping[str, Tally]) -> None:
        row = {"pk": _PK, "sk": f"H#{hour}", TTL_ATTRIBUTE: (hour + HOURS_SHOWN + 1) * HOUR}
        self._table.write(self._table.putting(row | _packed(tallies)))

    def review(self) -> Review:
        row = self._table.get(_REVIEW)
        return msgspec.json.decode(zlib.decompress(row["doc"]), type=Review) if row else Review()

    def put_review(self, review: Review) -> Review | None:
        """None if another review has been stored since the one whose revision this has."""
        stored = replace(review, revision=new_revision())
        when = "attribute_not_exists(#pk) OR #rev IN (:before, :own)"
        values = {"before": review.revision or "none", "own": stored.revision}
        row = {**_REVIEW, **_packed(stored), "rev": stored.revision}
        return stored if self._table.write(self._table.putting(row, when, values)) else None


def _packed(document: object) -> Row:
    return {"doc": zlib.compress(jsontext.dumps(document))}

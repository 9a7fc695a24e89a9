"""A serverless event router for agent systems.

Each name is imported on first use, so that a hook pays for neither boto nor pydantic.
"""

TYPE_CHECKING = False  # mypy reads this as `typing.TYPE_CHECKING`, and `typing` is slow to import
if TYPE_CHECKING:
    from factbus.domain.event import Event as Event
    from factbus.domain.event import InvalidEventError as InvalidEventError
    from factbus.errors import FactbusError as FactbusError
    from factbus.producing.cause import handling as handling
    from factbus.producing.outcome import BusNotFoundError as BusNotFoundError
    from factbus.producing.outcome import PayloadUploadError as PayloadUploadError
    from factbus.producing.outcome import Published as Published
    from factbus.producing.outcome import PublishError as PublishError
    from factbus.producing.publisher import Publisher as Publisher
    from factbus.producing.spool import SpoolError as SpoolError
    from factbus.worker.refusal import RefusedError as RefusedError

_HOMES = {
    "BusNotFoundError": "producing.outcome",
    "Event": "domain.event",
    "FactbusError": "errors",
    "InvalidEventError": "domain.event",
    "PayloadUploadError": "producing.outcome",
    "PublishError": "producing.outcome",
    "Published": "producing.outcome",
    "Publisher": "producing.publisher",
    "RefusedError": "worker.refusal",
    "SpoolError": "producing.spool",
    "handling": "producing.cause",
}

if not TYPE_CHECKING:  # hidden from mypy, which would otherwise accept any name
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'factbus' has no attribute {name!r}")
        return getattr(__import__(f"factbus.{_HOMES[name]}", fromlist=[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})

"""The base model and field types that all config files share."""

import re
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _as_list(value: object) -> object:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def seconds_of(value: object) -> object:
    """`90`, `90s`, `15m`, `24h` or `7d`, as seconds."""
    if not isinstance(value, str | bool):
        return value
    if found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([smhd]?)\s*", str(value).lower()):
        return float(found[1]) * _UNIT_SECONDS[found[2] or "s"]
    raise ValueError("must be a duration, such as 90s, 15m, 24h or 7d")


Many = Annotated[tuple[T, ...], BeforeValidator(_as_list)]
"""A list, or one value that stands for a list of one."""
Prose = Annotated[str, BeforeValidator(lambda value: "" if value is None else value)]
Duration = Annotated[float, Field(gt=0), BeforeValidator(seconds_of)]
ConsumerName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,47}$")]
SecretName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$")]

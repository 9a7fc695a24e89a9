"""The `alerts:` block of settings.yaml, and a consumer's own."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from factbus.domain.config.fields import Duration, Many, Section
from factbus.domain.deploy_bound import NEEDS_DEPLOY


def _share(value: object) -> object:
    if isinstance(value, str) and (found := re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", value)):
        value = float(found[1]) / 100
    if isinstance(value, bool) or (isinstance(value, int | float) and not 0 <= value <= 1):
        raise ValueError("must be a share from 0 to 1, such as 0.1 or 10%")
    return value


def _address(text: str) -> str:
    if not re.fullmatch(r"[^@\s,;<>]+@[^@\s,;<>]+\.[^@\s,;<>]+", text):
        raise ValueError("must be one email address, such as ops@example.com; give several as a list")
    return text


def _window(seconds: float) -> float:
    if not 300 <= seconds <= 3600:
        raise ValueError("must be from 5m to 1h")
    return seconds


def _without_blanks(value: object) -> object:
    """`email: ${OPS_EMAIL:-}` subscribes no one where the variable is not set."""
    return () if value == "" else value


Share = Annotated[float, Field(ge=0, le=1), BeforeValidator(_share)]


class Thresholds(Section):
    """What is left out here comes from settings.yaml, and then from the defaults of `Tolerance`."""

    enabled: bool | None = None
    """False keeps the figures and the health, and sends no alert."""
    window: Annotated[Duration, AfterValidator(_window)] | None = None
    failure_rate: Share | None = None
    """It alerts above this share of the window's finished deliveries."""
    min_failures: Annotated[int, Field(ge=1)] | None = None
    sla_compliance: Share | None = None
    """It alerts below this share."""
    dead_letters: Annotated[int, Field(ge=1, le=1000)] | None = None
    """It alerts at this many open dead letters."""


class AlertSettings(Thresholds):
    email: Annotated[
        Many[Annotated[str, AfterValidator(_address)]], BeforeValidator(_without_blanks), NEEDS_DEPLOY
    ] = ()
    """Subscribed to the topic of the CloudWatch alarms."""
    longest_wait: Annotated[Duration, Field(ge=60), NEEDS_DEPLOY] = 900.0
    """The alarm for the oldest waiting delivery goes off past this."""

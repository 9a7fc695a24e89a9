"""The `incidents:` block of settings.yaml."""

from typing import Annotated

from pydantic import Field

from factbus.domain.config.fields import Duration, Many, Section

_WEEK = 7 * 86400


class IncidentSettings(Section):
    debounce: Annotated[Duration, Field(le=_WEEK)] = 5.0
    """A request goes out once an incident has been quiet this long."""
    max_wait: Annotated[Duration, Field(le=_WEEK)] = 30.0
    """Or once an observation has waited this long for one."""
    expires_after: Annotated[Duration, Field(le=_WEEK)] = 3600.0
    completion: Many[str] = ("revision", "summary")
    """The fields that the owner's result must have."""

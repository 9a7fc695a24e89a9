"""An entry of `schedules:` in settings.yaml."""

from factbus.domain.config.fields import Section


class Schedule(Section):
    pass

"""The `incidents:` block of settings.yaml."""

from factbus.domain.config.fields import Section


class IncidentSettings(Section):
    pass

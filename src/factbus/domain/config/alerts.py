"""The `alerts:` block of settings.yaml."""

from factbus.domain.config.fields import Section


class AlertSettings(Section):
    pass


class Thresholds(Section):
    """A consumer's own `alerts:`."""

"""The `n8n:` block of settings.yaml."""

from factbus.domain.config.fields import Section


class N8nSettings(Section):
    pass

"""settings.yaml, which is optional."""

from factbus.domain.config.fields import ConsumerName, Section


class Settings(Section):
    audit: ConsumerName | None = None
    """The consumer that gets a payload-free record of each routing decision."""

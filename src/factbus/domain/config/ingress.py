"""An entry of `ingress:` in settings.yaml."""

from factbus.domain.config.fields import Section


class IngressSource(Section):
    pass

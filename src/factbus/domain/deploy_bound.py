"""Marks the config fields that shape AWS resources, which a hot reload therefore cannot change."""

from pydantic import BaseModel

NEEDS_DEPLOY = object()
"""Annotate a field with it: `schedules: Annotated[dict[str, Schedule], NEEDS_DEPLOY]`."""


def deploy_bound_values(value: object, path: str = "") -> dict[str, object]:
    """The marked fields that are set, by dotted path."""
    found: dict[str, object] = {}
    if isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            inner = getattr(value, name)
            if not any(marker is NEEDS_DEPLOY for marker in field.metadata):
                found |= deploy_bound_values(inner, f"{path}{name}.")
            elif inner != field.get_default(call_default_factory=True):
                found[path + name] = inner
    elif isinstance(value, dict):
        for key, inner in value.items():
            found |= deploy_bound_values(inner, f"{path}{key}.")
    return found

"""Routes for the live config, and for holding a consumer."""

from typing import Any

from factbus.api.replies import Api, Reply, answers, reply
from factbus.aws.stack import Stack
from factbus.domain.config import Config
from factbus.operations.consumers import pause, resume

# Named one by one: a URL, a command or an environment may hold a credential.
_SHOWN = {
    *("type", "description", "sla_seconds", "timeout_seconds", "max_in_flight"),
    *("clearance", "privileged", "expect_every", "registry"),
}
_HELD = answers("Done.", name="string: The consumer.", paused="boolean: Whether it is paused now.")


def add_routes(api: Api, stack: Stack) -> None:
    @api.get(
        "/api/registry",
        summary="Read the live config's event types, routes and consumers",
        responses=answers(
            "No URL and no secret is in it.",
            stage="string: The stack's stage.",
            config_version="string: As in routing decisions.",
            types="array: Event types.",
            routes="array: In the order of evaluation, each with the types that its globs cover.",
            consumers="array: Workflows, agents and actions.",
        ),
    )
    def read_registry() -> Reply:
        return reply({"stage": stack.names.stage, **_registry(stack.live_config.get().config)})

    @api.post("/api/consumers/<name>/pause", summary="Hold a consumer's deliveries", responses=_HELD)
    def pause_consumer(name: str) -> Reply:
        pause(stack, name)
        return reply({"name": name, "paused": True})

    @api.post("/api/consumers/<name>/resume", summary="Release them, and close its circuit", responses=_HELD)
    def resume_consumer(name: str) -> Reply:
        resume(stack, name)
        return reply({"name": name, "paused": False})


def _registry(config: Config) -> dict[str, Any]:
    types = config.event_types
    return {
        "config_version": config.version,
        "types": [
            {"name": name, "description": each.description, "versions": sorted(each.schemas)}
            for name, each in types.items()
        ],
        "routes": [
            {
                **route.model_dump(include={"name", "description", "to", "priority", "scrub", "stop"}),
                "events": route.match.events,
                "filter": route.match.filter(),
                "types": list(filter(route.match.covers, types)),
            }
            for route in config.ordered_routes()
        ],
        "consumers": [
            {"name": name, **each.model_dump(include=_SHOWN), "audit": name == config.settings.audit}
            for name, each in config.consumers.items()
        ],
    }

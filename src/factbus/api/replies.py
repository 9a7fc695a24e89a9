"""The API's answers: JSON with exact numbers, and errors of one shape."""

import logging
from typing import Any

from aws_lambda_powertools.event_handler import HttpResolverLocal, Response
from aws_lambda_powertools.event_handler.exceptions import NotFoundError
from aws_lambda_powertools.event_handler.openapi.exceptions import RequestValidationError
from aws_lambda_powertools.event_handler.openapi.types import OpenAPIResponse
from botocore.exceptions import BotoCoreError, ClientError

from factbus.aws.live_config import NoConfigError
from factbus.domain import jsontext
from factbus.errors import FactbusError
from factbus.incidents.queries import UnknownIncidentError
from factbus.operations import trace
from factbus.operations.consumers import NoSuchConsumerError
from factbus.operations.letters import NoSuchLetterError

Api = HttpResolverLocal
Reply = Response[Any]
_MISSING = (NoSuchConsumerError, NoSuchLetterError, UnknownIncidentError, trace.NotFoundError)
_log = logging.getLogger(__name__)


def reply(document: object, status: int = 200) -> Reply:
    """Encoded here, because Powertools' encoder would round a payload's numbers."""
    body = jsontext.dumps(document).decode()
    return Response(status, "application/json", body, headers={"Cache-Control": "no-store"})


def refusal(status: int, message: str) -> Reply:
    return reply({"error": message}, status)


def json_response(description: str, schema: dict[str, Any]) -> OpenAPIResponse:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def answers(description: str, **fields: str) -> dict[int, OpenAPIResponse]:
    """A route's responses for OpenAPI. Each field is given as `type: meaning`, with `|` between types."""

    def response(description: str, fields: dict[str, str]) -> OpenAPIResponse:
        parts = {name: text.split(": ", 1) for name, text in fields.items()}
        properties = {name: {"type": t.split("|"), "description": d} for name, (t, d) in parts.items()}
        return json_response(description, {"type": "object", "required": [*fields], "properties": properties})

    error = {"error": "string: What was wrong, and what to do."}
    failures = {404: "No such thing.", 422: "The request is wrong.", 503: "AWS failed or refused."}
    return {200: response(description, fields)} | {n: response(why, error) for n, why in failures.items()}


def explain_failures(api: Api) -> None:
    def explain(error: Exception) -> Reply:
        match error:
            case RequestValidationError():
                wrong = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
                return refusal(422, "; ".join(wrong))
            case UnicodeDecodeError() if api.current_event.is_base64_encoded:
                return refusal(422, "the body is not UTF-8")
            case NotFoundError():
                return refusal(404, "no such route: GET /api/openapi.json lists those that there are")
            case NoConfigError():
                return refusal(503, str(error))
            case FactbusError():
                return refusal(404 if isinstance(error, _MISSING) else 422, str(error))
            case BotoCoreError() | ClientError():
                return refusal(503, f"the call to AWS failed: {error}")
        _log.error("a request failed", exc_info=error)
        return refusal(500, f"a fault in factbus ({type(error).__name__}): the server's log has the details")

    api.exception_handler([Exception, NotFoundError])(explain)

"""The calls that the notifier makes, as the document's `webhooks`."""

from typing import Any

from voxscreen.clinic.integration.webhook_events import EVENTS, TEST_EVENT, EventData

SCHEMAS = {"EventData": EventData.model_json_schema()}
_HEADERS = {
    "webhook-id": "The same on each attempt, so drop one that you have seen",
    "webhook-timestamp": "Of this attempt, in seconds since 1970",
    "webhook-signature": "As Standard Webhooks specifies. Any of its libraries verifies it with the secret",
}
_ANSWERS = {
    "2XX": "The call is done, if this comes within 20 s of its start",
    "410": "The webhook is switched off, and later events are not kept for it. Owed calls become failed jobs",
    "default": (
        "The call is tried again, even after a redirect. With `Retry-After`, all calls to you wait that "
        "long, up to an hour. A 429, 502 or 504 without it makes them all wait 5 s"
    ),
}


def _call(event: str, meaning: str, data: dict[str, Any]) -> dict[str, Any]:
    fields = {
        "type": {"type": "string", "const": event, "description": "Pass over a type that you do not know"},
        "timestamp": {"type": "string", "format": "date-time", "description": "When it happened"},
        "data": data,
    }
    body = {"type": "object", "properties": fields, "required": [*fields]}
    return {
        "operationId": event.replace(".", "_"),
        "summary": event,
        "description": f"{meaning}.",
        "parameters": [
            {
                "name": name,
                "in": "header",
                "required": True,
                "description": text,
                "schema": {"type": "string"},
            }
            for name, text in _HEADERS.items()
        ],
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": {status: {"description": text} for status, text in _ANSWERS.items()},
    }


_ASSESSMENT = {"$ref": "#/components/schemas/EventData", "description": "The assessment that it happened to"}
_NOTHING = {"type": "object", "maxProperties": 0, "description": "Empty"}
WEBHOOKS = {event: {"post": _call(event, meaning, _ASSESSMENT)} for event, meaning in EVENTS.items()}
WEBHOOKS[TEST_EVENT] = {"post": _call(TEST_EVENT, "An admin asked for a test. It gets one attempt", _NOTHING)}

"""Joining the gateway's routes and the data manager's. A field's description stands beside the field."""

from typing import Any

from voxscreen.gateway.openapi import errors, security, webhooks

Json = dict[str, Any]

_INTRODUCTION = """\
Screens voices recorded at home, and hands the result to a clinician. A screening aid, not a diagnosis.

- `POST /v1/auth/token` gives a bearer token. Each route's `security` lists the callers that it admits.
- An error is an RFC 9457 problem document. The `X-Request-Id` header of any reply finds it in the logs.
- An unknown JSON field, and an unknown or repeated query parameter, get 422.
- A later release may add fields to a reply, and values to a list of codes.
"""
# FastAPI's words for a reply that its route does not describe.
UNDESCRIBED = "Successful Response"


def _parameter(parameter: Json) -> Json:
    if parameter["in"] == "path" and (thing := parameter["name"].removesuffix("_id")) != parameter["name"]:
        return {"description": f"The {thing.replace('_', ' ')}'s id"} | parameter
    return parameter


def _meaning(reference: Json, schemas: Json) -> str:
    """The first paragraph of what a schema says of itself, or for a list, of what it lists."""
    schema = schemas.get(reference.get("$ref", "").rpartition("/")[2], {})
    if "description" in schema:
        return str(schema["description"].partition("\n\n")[0])
    if listed := schema.get("properties", {}).get("items"):
        return (each := _meaning(listed["items"], schemas)) and f"A list. Each item: {each}"
    return ""


def _reply(status: str, reply: Json, schemas: Json) -> Json:
    if reply["description"] != UNDESCRIBED:
        return reply
    body = reply.get("content", {}).get("application/json", {}).get("schema", {})
    return reply | {"description": "Done." if status == "204" else _meaning(body, schemas) or UNDESCRIBED}


def _operation(declared: Json, components: Json) -> Json:
    operation = declared | {
        "security": security.alternatives(declared.get("security", [])),
        "parameters": [*map(_parameter, declared.get("parameters", ()))],
    }
    replies = {
        status: _reply(status, reply, components["schemas"])
        for status, reply in declared["responses"].items()
    }
    for status, (name, reply) in errors.replies_of(operation).items():
        components["responses"][name] = reply
        replies[status] = {"$ref": f"#/components/responses/{name}"}
    return operation | {"responses": dict(sorted(replies.items()))}


def whole_document(ours: Json, theirs: Json) -> Json:
    schemas = theirs["components"]["schemas"] | ours["components"]["schemas"]
    components = {
        "schemas": dict(sorted((schemas | errors.SCHEMAS | webhooks.SCHEMAS).items())),
        "responses": {},
        "securitySchemes": security.SCHEMES,
    }
    paths: Json = {}
    for path, operations in (*ours["paths"].items(), *theirs["paths"].items()):
        for method, operation in operations.items():
            paths.setdefault(path, {})[method] = _operation(operation, components)
    return ours | {
        "info": ours["info"] | {"description": _INTRODUCTION},
        "paths": paths,
        "webhooks": webhooks.WEBHOOKS,
        "components": components,
    }

"""Each error that a route can give, as that route's replies."""

import tomllib
from pathlib import Path
from typing import Any

from voxscreen.runtime.http.problems import PROBLEM_JSON, ProblemDocument

Json = dict[str, Any]

CODES: dict[str, Json] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
_PROBLEM = ProblemDocument.model_json_schema(ref_template="#/components/schemas/{model}")
SCHEMAS = {**_PROBLEM.pop("$defs"), "ProblemDocument": _PROBLEM}
_CONTENT = {PROBLEM_JSON: {"schema": {"$ref": "#/components/schemas/ProblemDocument"}}}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait", "schema": {"type": "integer"}}}


def traits(operation: Json) -> set[str]:
    """The words by which `CODES` can name this route."""
    callers = {name for alternative in operation["security"] for name in alternative}
    parameters = {word for each in operation["parameters"] for word in (each["in"], each["name"])}
    body = operation.get("requestBody", {}).get("content", {})
    applying = {
        "token": bool(callers) and {} not in operation["security"],
        "body": bool(body),
        "upload": "multipart/form-data" in body,
    }
    named = {"any", operation["operationId"]}
    return named | callers | parameters | {trait for trait, applies in applying.items() if applies}


def replies_of(operation: Json) -> dict[str, tuple[str, Json]]:
    """By status, each with a name that the routes with the same codes share."""
    its_own = traits(operation)
    replies = {"default": ("other_problem", {"description": "Any other problem", "content": _CONTENT})}
    for status, codes in CODES.items():
        if found := {code: text for code, (where, text) in codes.items() if its_own & {*where.split()}}:
            description = "\n".join(f"- `{code}`: {meaning}" for code, meaning in found.items())
            reply: Json = {"description": description, "content": _CONTENT}
            if status in ("429", "503"):
                reply["headers"] = _RETRY_AFTER
            replies[status] = ".".join((status, *found)), reply
    return replies

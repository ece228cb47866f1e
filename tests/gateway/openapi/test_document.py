"""The OpenAPI document is the API's reference, so nothing in it goes undescribed."""

import ast
import json
import re
from pathlib import Path

import pytest
import schemathesis

import voxscreen
from tests.support import sounds
from tests.support.clinic import ok
from voxscreen.gateway.openapi.document import UNDESCRIBED
from voxscreen.gateway.openapi.errors import CODES, traits

SOURCE = Path(voxscreen.__file__).parent
# Whatever makes an error from its code, with the status unless that is the first argument.
RAISERS = {"Conflict": 409, "Gone": 410, "TooLarge": 413, "Invalid": 422, "denied": 400, "_unknown": 401}
RAISERS |= {"Refusal": None, "_failed": None}
ONLY_IN_COMMANDS = {("409", "name_taken")}


@pytest.fixture(scope="module")
def document(in_process):
    return ok(in_process.nobody.get("/openapi.json"))


def operations(document, part="paths"):
    return [operation for item in document[part].values() for operation in item.values()]


def undescribed_fields(node, place=""):
    if isinstance(node, list):
        node = dict(enumerate(node))
    if isinstance(node, dict):
        fields = node.get("properties", {})
        yield from (f"{place}/{name}" for name, field in fields.items() if not field.get("description"))
        for name, inner in node.items():
            yield from undescribed_fields(inner, f"{place}/{name}")


def test_every_field_has_a_description(document):
    assert list(undescribed_fields({"a": [{"properties": {"b": {"type": "string"}}}]})) == ["/a/0/b"]
    assert list(undescribed_fields(document)) == [], "Give each a Field(description=...)"


def test_every_route_parameter_and_reply_has_a_description(document):
    lacking = []
    for operation in operations(document) + operations(document, "webhooks"):
        parts = {"itself": operation} | {each["name"]: each for each in operation["parameters"]}
        parts |= {status: reply for status, reply in operation["responses"].items() if "$ref" not in reply}
        for name, part in parts.items():
            if part.get("description", UNDESCRIBED) == UNDESCRIBED:
                lacking.append(f"{operation['operationId']}: {name}")
    assert lacking == [], "A route's docstring describes it, and its reply's docstring describes that"


def test_it_is_valid_and_names_nothing_that_it_lacks(document):
    # The specification allows a relative address here, and this edition of its schema does not.
    absolute = json.dumps(document).replace('Url": "/', 'Url": "https://clinic.example/')
    schemathesis.openapi.from_dict(json.loads(absolute)).validate()
    for part, name in re.findall(r"'#/components/(\w+)/([^']+)'", str(document)):
        assert name in document["components"][part]
    names = [operation["operationId"] for operation in operations(document)]
    assert len(names) == len(set(names))
    schemes = {
        name for operation in operations(document) for either in operation["security"] for name in either
    }
    assert schemes == set(document["components"]["securitySchemes"])


def test_the_two_services_give_no_two_schemas_one_name(in_process):
    gateway, data_manager = (service.app.openapi() for service in in_process.deployment._services[:2])
    ours, theirs = gateway["components"]["schemas"], data_manager["components"]["schemas"]
    assert [name for name in ours if theirs.get(name, ours[name]) != ours[name]] == []


def raised_in(text):
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and (name := getattr(call.func, "id", "")) in RAISERS:
            given = [getattr(argument, "value", None) for argument in call.args]
            status, code = (RAISERS[name], given[0]) if RAISERS[name] else given[:2]
            if isinstance(code, str):
                yield str(status), code


def test_it_lists_the_errors_that_the_code_raises_and_no_others(document):
    texts = [path.read_text() for path in SOURCE.rglob("*.py")]
    raised = {
        error
        for text in texts
        if re.search(r"Refusal|clinic\.errors|denied", text)
        for error in raised_in(text)
    }
    listed = {(status, code) for status, codes in CODES.items() for code in codes}
    assert len(raised) > 50 and raised - listed == ONLY_IN_COMMANDS, "Add it to gateway/openapi/errors.toml"
    assert [code for _, code in listed if not any(f'"{code}"' in text for text in texts)] == []
    places = {word for codes in CODES.values() for where, _ in codes.values() for word in where.split()}
    assert places - {trait for operation in operations(document) for trait in traits(operation)} == set()


def test_an_uploads_json_is_typed_and_may_come_as_a_file(document, in_process):
    form = document["paths"]["/v1/recordings"]["post"]["requestBody"]["content"]["multipart/form-data"]
    assert form["encoding"].keys() == {"answers", "recorder"}
    assert form["schema"]["properties"]["answers"]["$ref"].endswith("/Answers")
    clinician = in_process.new_user()
    parts = {"voice": ("ah.wav", sounds.silence()), "answers": ("blob", b'{"trouble_breathing": true}')}
    assert ok(clinician.pair(clinician.enrol()).post("/v1/recordings", files=parts))["urgent_advice"]

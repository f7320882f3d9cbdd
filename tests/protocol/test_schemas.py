import json
import re

import pytest
from jsonschema import Draft202012Validator

from scripts.generate_schemas import ROOT, generated_files
from tests.support.wire import DONE, chunk, permission
from turnkeeper_protocol.errors import Reason
from turnkeeper_protocol.methods import METHODS

SCHEMA = json.loads((ROOT / "schemas/protocol.schema.json").read_text())


def validator(name):
    return Draft202012Validator(SCHEMA | {"$ref": f"#/$defs/{name}"})


@pytest.mark.parametrize("name", generated_files())
def test_generated_files_have_not_drifted(name):
    assert (ROOT / name).read_text() == generated_files()[name], "run `make schemas`"


async def test_discover_serves_the_committed_document(admin):
    document = await admin.call("rpc.discover")
    assert document == json.loads((ROOT / "schemas/openrpc.json").read_text())
    assert [method["name"] for method in document["methods"]] == list(METHODS)
    references = re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(document))
    assert references
    for section, name in references:
        assert name in document["components"][section]


@pytest.mark.parametrize("name", ["protocol.schema.json", "openrpc.json", "openapi.json"])
def test_every_field_has_a_description(name):
    document = json.loads(generated_files()[f"schemas/{name}"])
    structs = document.get("$defs") or document["components"]["schemas"]
    fields = {
        f"{struct}.{field}": schema.get("description")
        for struct, definition in structs.items()
        for field, schema in definition.get("properties", {}).items()
    }
    assert len(fields) > 300
    assert [field for field, text in fields.items() if not text] == [], "put a docstring under each"


def test_the_schema_is_valid_and_strict_about_params():
    Draft202012Validator.check_schema(SCHEMA)
    control = validator("session.control.params")
    prompt = {"agentSessionId": "s", "type": "prompt", "prompt": "hi"}
    assert control.is_valid(prompt)
    assert not control.is_valid(prompt | {"extra": 1})
    assert not control.is_valid(prompt | {"type": "compact"})


async def test_real_traffic_fits_the_schema(admin, harness, session):
    await admin.call("session.watch")
    await session.call("session.subscribe", afterSeq=0)
    first, second = await session.prompts("one", "two")
    await harness.take()
    await harness.call("turn.update", actionId=first, seq=1, updates=[chunk("hi")])
    await harness.begin("turn.ask", actionId=first, question=permission())
    await session.choose(await session.question(), "ok")
    await session.call("queue.edit", actionId=second, prompt="2")
    await session.call("queue.steer", actionId=second)
    await harness.finish(first, "cancelled")
    await harness.refuse()

    for method in ("queue.get", "session.get", "session.log", "session.messages", "action.list"):
        validator(f"{method}.result").validate(await session.call(method))
    for method in ("hello", "options.get", "token.list", "session.list"):
        validator(f"{method}.result").validate(await admin.call(method))
    await admin.call("task.subscribe")
    task = await admin.new_task(check="true", webhook="http://elsewhere.test/")
    await harness.play(DONE)
    await harness.do_job()
    for verb in ("get", "runs"):
        validator(f"task.{verb}.result").validate(await task.do(verb))
    for method in ("task.list", "config.get", "digest.get", "inbox.get", "webhook.deliveries"):
        validator(f"{method}.result").validate(await admin.call(method))
    for message in admin.inbox + harness.inbox:
        validator(f"{message['method']}.params").validate(message["params"])
    assert len({entry["kind"] for entry in admin.log}) == 9


def test_our_error_codes_are_distinct_and_outside_the_reserved_range():
    codes = [reason.code for reason in Reason]
    assert len(set(codes)) == len(codes)
    assert {code for code in codes if -32768 <= code <= -32000} == {-32700, *range(-32603, -32599)}

"""Libraries and tools that we didn't write, with an empty environment and a scratch home."""

import json
import shutil
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from referencing import Registry
from referencing.jsonschema import DRAFT7

from tests.support.real_agents import tools_folder

pytestmark = pytest.mark.heavy
SCHEMAS = Path(__file__).parents[2] / "schemas"


@pytest.fixture
def tools():
    return tools_folder() / "outside"


async def node(machine, tools, *arguments):
    modules = str(tools / "node_modules")
    process = await machine.start(*arguments, program=shutil.which("node"), NODE_PATH=modules)
    assert await process.exit_code() == 0, process.output
    return [*map(json.loads, process.output.splitlines())]


@pytest.mark.parametrize("library", ["json-rpc-2.0", "rpc-websockets"])
async def test_an_npm_client_queues_a_prompt_and_gets_snapshots(
    machine, server, session, tools, library
):
    script = Path(__file__).with_name("clients.cjs")
    first, last = await node(
        machine, tools, script, server.url, server.admin_token, session.id, library
    )
    assert (first["revision"], last["running"]["prompt"]) == (0, library)
    assert last == await session.snapshot()


async def test_the_openrpc_document_fits_the_meta_schema(machine, tools):
    script = 'console.log(JSON.stringify(require("@open-rpc/meta-schema").default))'
    [meta] = await node(machine, tools, "-e", script)
    # It refers to another meta-schema by its address, and draft 7's own says the same.
    draft = DRAFT7.create_resource(
        Draft7Validator.META_SCHEMA
        | {
            "definitions": Draft7Validator.META_SCHEMA["definitions"]
            | {"JSONSchemaObject": {"properties": {"$ref": {"type": "string"}}}}
        }
    )
    addresses = ("https://meta.json-schema.tools", "https://meta.json-schema.tools/")
    validator = Draft7Validator(
        meta, registry=Registry().with_resources((each, draft) for each in addresses)
    )
    document = json.loads((SCHEMAS / "openrpc.json").read_text())
    validator.validate(document)
    del document["methods"][0]["params"]
    assert not validator.is_valid(document)


@pytest.mark.timeout(400)
async def test_schemathesis_finds_no_server_error(machine, server, session, tools, tmp_path):
    document = json.loads((SCHEMAS / "openapi.json").read_text())
    # A made-up folder would be created, and a made-up host notified.
    del document["paths"]["/notify-targets"]["post"]
    del document["components"]["schemas"]["ConfigSet"]["properties"]["queueDir"]
    # These needn't ever end.
    del document["paths"]["/api/queue/events"], document["paths"]["/api/queue/wait"]
    _, waiting = await session.prompts("running", "waiting")
    known = {"agentSessionId": session.id, "actionId": waiting, "id": "absent"}
    operations = [each for path in document["paths"].values() for each in path.values()]
    for operation in operations:
        for parameter in operation["parameters"]:
            if parameter["in"] == "path":
                parameter["schema"] = {"enum": [known[parameter["name"]]]}
    (file := tmp_path / "openapi.json").write_text(json.dumps(document))
    fuzzer = await machine.start(
        *(
            "run",
            file,
            "--url",
            f"http://127.0.0.1:{server.port}",
            "--seed",
            "1",
            "--max-examples",
            "25",
        ),
        *(
            "--checks",
            "not_a_server_error",
            "--phases",
            "coverage,fuzzing",
            "--suppress-health-check",
            "all",
        ),
        *("--header", f"Authorization: Bearer {server.admin_token}"),
        program=tools / "venv/bin/schemathesis",
    )
    assert await fuzzer.process.wait() == 0, fuzzer.output[-4000:]
    assert f"Tested: {len(operations)}" in fuzzer.output
    assert (await session.snapshot())["revision"] > 2

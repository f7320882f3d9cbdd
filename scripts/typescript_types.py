"""Turns the OpenRPC document into the TypeScript client's types."""

import json
from collections.abc import Iterable, Iterator

from turnkeeper_protocol.wire import JsonObject

_SCALARS = {"integer": "number", "number": "number", "string": "string", "boolean": "boolean"}


def typescript(openrpc: JsonObject) -> str:
    structs, errors = openrpc["components"]["schemas"], openrpc["components"]["errors"]
    calls = [each for each in openrpc["methods"] if each["x-needs"] != "harness"]
    notifications = [each for each in openrpc["x-server-messages"] if "." not in each["name"]]
    lines = [
        "// Generated from schemas/openrpc.json by `make schemas`.\n",
        "export type JsonObject = Record<string, unknown>;\n",
        f"export type Reason ={_alternatives(errors)};\n",
        *(line for name, schema in structs.items() for line in _struct(name, schema)),
        "export interface Methods {",
        *(line for each in calls for line in _call(each)),
        "}\n",
        "export interface Notifications {",
        *(f"  {each['name']}: {_type(each['x-params'])};" for each in notifications),
        "}\n",
        "/** Sending one of these again would do it again, so the client never does. */",
        "export const unrepeatable: readonly (keyof Methods)[] = "
        + json.dumps([each["name"] for each in calls if each["x-effect"] == "every_time"])
        + ";",
    ]
    return "\n".join(lines) + "\n"


def _alternatives(names: Iterable[str]) -> str:
    return "".join(f"\n  | {json.dumps(name)}" for name in names)


def _call(method: JsonObject) -> Iterator[str]:
    params, result = _type(method["x-params"]), _type(method["result"]["schema"])
    yield f"  /** {method['summary']} */"
    yield f"  {json.dumps(method['name'])}: {{ params: {params}; result: {result} }};"


def _struct(name: str, schema: JsonObject) -> Iterator[str]:
    if "description" in schema:
        yield f"/** {schema['description']} */"
    if not schema["properties"]:
        yield f"export type {name} = Record<string, never>;\n"
        return
    yield f"export interface {name} {{"
    for field, kind in schema["properties"].items():
        if "description" in kind:
            yield f"  /** {kind['description']} */"
        if kind.get("default", ...) is None:
            # Such a field is left out, and never null.
            kind = {"anyOf": [each for each in kind["anyOf"] if each != {"type": "null"}]}
        yield f"  {field}{'' if field in schema['required'] else '?'}: {_type(kind)};"
    yield "}\n"


def _type(schema: JsonObject) -> str:
    match schema:
        case {"$ref": str(reference)}:
            return reference.rpartition("/")[2]
        case {"anyOf": list(members)}:
            return " | ".join(map(_type, members))
        case {"enum": list(values)}:
            return " | ".join(map(json.dumps, values))
        case {"type": "array", "items": dict(items)}:
            return f"({item})[]" if " " in (item := _type(items)) else f"{item}[]"
        case {"type": "object", "additionalProperties": dict(values)}:
            return f"Record<string, {_type(values)}>"
        case {"type": "object"}:
            return "JsonObject"
        case {"type": "null"}:
            return "null"
    return _SCALARS[schema["type"]]

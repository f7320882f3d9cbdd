"""OpenRPC and JSON Schema documents, generated from the method table."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from turnkeeper_protocol import PROTOCOL_VERSION
from turnkeeper_protocol.descriptions import field_descriptions
from turnkeeper_protocol.errors import Reason
from turnkeeper_protocol.limits import Limits
from turnkeeper_protocol.methods import METHODS, SERVER_MESSAGES, Effect, Method, Notification
from turnkeeper_protocol.wire import JsonObject, Wire

_MESSAGES = (*METHODS.values(), *SERVER_MESSAGES)
_ERRORS_OF_ANY_CALL = (
    Reason.INVALID_PARAMS,
    Reason.UNAUTHENTICATED,
    Reason.FORBIDDEN,
    Reason.TOO_LARGE,
    Reason.UNAVAILABLE,
)


def json_schema() -> JsonObject:
    """Every struct under `$defs`, with `<method>.params` and `<method>.result` beside them."""
    payloads, structs = _schemas("#/$defs/{name}")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"Turnkeeper protocol, version {PROTOCOL_VERSION}",
        "$defs": payloads | structs,
    }


@cache
def openrpc() -> JsonObject:
    payloads, structs = _schemas("#/components/schemas/{name}")
    return {
        "openrpc": "1.3.2",
        "info": {"title": "Turnkeeper", "version": str(PROTOCOL_VERSION)},
        "methods": [_call(method, payloads, structs) for method in METHODS.values()],
        "x-server-messages": [_message(each, payloads, structs) for each in SERVER_MESSAGES],
        "components": {
            "schemas": structs,
            "errors": {each.label: {"code": each.code, "message": each.meaning} for each in Reason},
        },
    }


def own_errors(method: Method[Any, Any]) -> tuple[Reason, ...]:
    """The errors of this method that not every call can get."""
    return method.errors + ((Reason.ID_CONFLICT,) if method.effect is Effect.ONCE else ())


def _schemas(reference: str) -> tuple[JsonObject, JsonObject]:
    types = {f"{each.name}.params": each.params for each in _MESSAGES}
    types |= {f"{each.name}.result": each.result for each in _MESSAGES if isinstance(each, Method)}
    payloads, structs = msgspec.json.schema_components(list(types.values()), ref_template=reference)
    for struct in (*_family(Wire), *_family(Limits)):
        if struct.__name__ in structs and struct.__module__.startswith(f"{__package__}."):
            for field, text in field_descriptions(struct).items():
                structs[struct.__name__]["properties"][field]["description"] = text
    return dict(sorted(zip(types, payloads, strict=True))), dict(sorted(structs.items()))


def _family(struct: type[msgspec.Struct]) -> Iterator[type[msgspec.Struct]]:
    """The struct, and all that derive from it."""
    yield struct
    for each in struct.__subclasses__():
        yield from _family(each)


def _call(method: Method[Any, Any], payloads: JsonObject, structs: JsonObject) -> JsonObject:
    errors = (*own_errors(method), *_ERRORS_OF_ANY_CALL)
    return _message(method, payloads, structs) | {
        "errors": [{"$ref": f"#/components/errors/{reason.label}"} for reason in errors],
        "x-needs": method.needs.name.lower(),
        "x-effect": method.effect.name.lower(),
    }


def _message(message: Notification[Any], payloads: JsonObject, structs: JsonObject) -> JsonObject:
    params = payloads[f"{message.name}.params"]
    variants = [structs[each["$ref"].rpartition("/")[2]] for each in params.get("anyOf", [params])]
    described = {
        "name": message.name,
        "summary": message.summary,
        "paramStructure": "by-name",
        "params": _descriptors(variants),
        "x-params": params,
    }
    if isinstance(message, Method):
        described["result"] = {"name": "result", "schema": payloads[f"{message.name}.result"]}
    return described


def _descriptors(variants: list[JsonObject]) -> list[JsonObject]:
    """OpenRPC lists params one by one, so a union is flattened. `x-params` keeps it exact."""
    choices: dict[str, list[JsonObject]] = {}
    for variant in variants:
        for name, schema in variant["properties"].items():
            if schema not in choices.setdefault(name, []):
                choices[name].append(schema)
    descriptors = [
        {
            "name": name,
            "required": all(name in variant["required"] for variant in variants),
            "schema": schemas[0] if len(schemas) == 1 else {"anyOf": schemas},
        }
        for name, schemas in choices.items()
    ]
    return sorted(descriptors, key=lambda descriptor: not descriptor["required"])

"""Holds every frame from the server against the protocol's JSON Schema, and against rule J3."""

import re
from collections.abc import Iterator
from functools import cache

from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match
from jsonschema.protocols import Validator

from turnkeeper_conformance.case import Json
from turnkeeper_conformance.patterns import Mismatch, brief
from turnkeeper_protocol import schemas
from turnkeeper_protocol.errors import Reason

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z")
_SENT_IN_FULL = ("Limits", "WorkEnded")
_REASONS = {reason.label: reason for reason in Reason}


class SchemaMismatch(Mismatch):
    """A frame that is wrong whatever the case expected."""


def required_params(method: str) -> set[str]:
    schema = _definitions().get(f"{method}.params", {})
    reference = schema.get("anyOf", [schema])[0].get("$ref", "")
    return set(_definitions().get(reference.rpartition("/")[2], {}).get("required", ()))


def validate(message: Json, asked: str | None) -> None:
    """`asked` is the method that a response answers. A message that we don't know is let pass."""
    match message:
        case {"jsonrpc": "2.0", "method": method}:
            _validate(f"{method}.params", message.get("params", {}))
        case {"jsonrpc": "2.0", "id": _, "result": result} if "error" not in message:
            _validate(f"{asked}.result", result)
        case {"jsonrpc": "2.0", "id": _, "error": error} if "result" not in message:
            _validate_error(error)
        case _:
            raise SchemaMismatch(f"not a JSON-RPC 2.0 message: {brief(message)}")


def _validate(name: str, payload: Json) -> None:
    if name in _definitions() and (problem := best_match(_validator(name).iter_errors(payload))):
        where = problem.json_path
        raise SchemaMismatch(f"{name} breaks the schema at {where}: {problem.message[:300]}")


def _validate_error(error: Json) -> None:
    match error:
        case {"code": code, "message": str(), "data": {"reason": str(label), "retryable": again}}:
            reason = _REASONS.get(label)
            if reason and (code != reason.code or again is not (reason is Reason.UNAVAILABLE)):
                raise SchemaMismatch(f"the code or `retryable` is wrong for {brief(error)}")
        case _:
            fields = "`code`, `message`, `data.reason` and `data.retryable`"
            raise SchemaMismatch(f"an error needs {fields}: {brief(error)}")


@cache
def _definitions() -> dict[str, Json]:
    found: dict[str, Json] = schemas.json_schema()["$defs"]
    for name in _SENT_IN_FULL:
        fields = {field: {"type": "integer"} for field in found[name]["properties"]}
        found = found | {name: {"type": "object", "properties": fields, "required": [*fields]}}
    return found


def _left_out(_: Validator, default: Json, value: Json, __: Json) -> Iterator[ValidationError]:
    if value == default:
        yield ValidationError(f"{brief(value)} is the default, so the field must be left out")


def _time(_: Validator, form: str, value: Json, __: Json) -> Iterator[ValidationError]:
    if form == "date-time" and isinstance(value, str) and not _TIME.fullmatch(value):
        yield ValidationError(f"{brief(value)} is not a time in UTC with milliseconds")


_Strict = validators.extend(Draft202012Validator, {"default": _left_out, "format": _time})  # type: ignore[no-untyped-call]


@cache
def _validator(name: str) -> Validator:
    validator: Validator = _Strict(_inlined(_definitions()[name]))
    return validator


def _inlined(schema: Json) -> Json:
    """Following references takes most of a validator's time. No struct contains itself."""
    match schema:
        case {"$ref": str(reference), **rest}:
            return _inlined(_definitions()[reference.rpartition("/")[2]] | rest)
        case dict():
            return {key: _inlined(each) for key, each in schema.items()}
        case list():
            return [_inlined(each) for each in schema]
    return schema

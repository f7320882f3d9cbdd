"""Fills the variables in what is sent, and matches what comes back against a pattern."""

import json
import re
from uuid import uuid4

from turnkeeper_conformance.case import Json

_ABSENT = object()


class Mismatch(Exception):
    """The server did something other than the protocol says."""


def brief(value: Json) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value)
    return text if len(text) <= 300 else f"{text[:300]}…"


class Variables:
    """The values of the `$names` in one case."""

    def __init__(self, known: dict[str, Json]) -> None:
        self.known = dict(known)

    def fill(self, value: Json) -> Json:
        """A variable that isn't known yet becomes a new UUID."""
        match value:
            case dict():
                return {key: self.fill(each) for key, each in value.items()}
            case list():
                return [self.fill(each) for each in value]
            case str() if value.startswith("$"):
                return self._value_of(value[1:])
        return value

    def match(self, pattern: Json, actual: Json, path: str) -> None:
        """An object may have more fields than its pattern. A list must be as long."""
        match pattern, actual:
            case dict(), dict():
                for key, each in pattern.items():
                    self.match(each, actual.get(key, _ABSENT), f"{path}.{key}")
            case list(), list() if len(pattern) == len(actual):
                for index, each in enumerate(pattern):
                    self.match(each, actual[index], f"{path}[{index}]")
            case _ if not self._fits(pattern, actual):
                known = (
                    self.known.get(pattern[1:], pattern) if isinstance(pattern, str) else pattern
                )
                raise Mismatch(f"{path}: expected {brief(known)}, got {brief(actual)}")

    def _fits(self, pattern: Json, actual: Json) -> bool:
        if not (isinstance(pattern, str) and pattern.startswith("$")):
            # In JSON, 2 and 2.0 are one number, and true is none.
            return isinstance(pattern, bool) is isinstance(actual, bool) and pattern == actual
        if pattern == "$absent" or actual is _ABSENT:
            return pattern == "$absent" and actual is _ABSENT
        match pattern[1:].split(":", 1):
            case ["any"]:
                return True
            case ["like", expression]:
                return isinstance(actual, str) and re.search(expression, actual) is not None
            case ["above", name]:
                return isinstance(actual, int) and actual > self.known[name]
        return bool(self.known.setdefault(pattern[1:], actual) == actual)

    def _value_of(self, name: str) -> Json:
        match name.split(":", 1):
            case ["upper", inner]:
                return self._value_of(inner).upper()
            case ["text", length]:
                return "x" * int(length)
        return self.known.setdefault(name, str(uuid4()))

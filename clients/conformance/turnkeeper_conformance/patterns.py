"""Fills the variables in what is sent, and matches what comes back against a pattern."""

import json
import re
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from uuid import uuid4

from turnkeeper_conformance.case import Json

_ABSENT = object()
_INSIDE_A_TEXT = re.compile(r"\$\{(.+?)\}")


class Mismatch(Exception):
    """The server did something other than the protocol says."""


def brief(value: Json) -> str:
    text = "nothing" if value is _ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 300 else f"{text[:300]}…"


class Variables:
    """The values of the `$names` in one case."""

    def __init__(self, known: dict[str, Json]) -> None:
        self.known = dict(known)

    def fill(self, value: Json) -> Json:
        """A variable that isn't known yet becomes a new UUID."""
        match value:
            case {"$repeat": times, "of": item}:
                return [self.fill(item) for _ in range(times)]
            case dict():
                return {key: self.fill(each) for key, each in value.items()}
            case list():
                return [self.fill(each) for each in value]
            case str() if "${" in value:
                return _INSIDE_A_TEXT.sub(lambda found: str(self._value_of(found[1])), value)
            case str() if value.startswith("$"):
                return self._value_of(value[1:])
        return value

    def match(self, pattern: Json, actual: Json, path: str) -> None:
        """A match that fails leaves the variables as they were."""
        before = dict(self.known)
        try:
            self._match(pattern, actual, path)
        except Mismatch:
            self.known = before
            raise

    def _match(self, pattern: Json, actual: Json, path: str) -> None:
        match pattern, actual:
            case {"$all": patterns}, _:
                for each in patterns:
                    self._match(each, actual, path)
            case {"$either": patterns}, _ if any(self._matches(each, actual) for each in patterns):
                pass
            case {"$only": inner}, list():
                if (found := sum(self._matches(inner, each) for each in actual)) != 1:
                    raise Mismatch(f"{path}: {found} items are like {brief(inner)}, and not one")
            case {"$not": inner}, _:
                if self._matches(inner, actual):
                    raise Mismatch(f"{path}: expected anything but {brief(actual)}")
            case {"$length": length}, list() | str():
                self._match(length, len(actual), f"the length of {path}")
            case {"$has": inner}, list():
                if not any(self._matches(inner, each) for each in actual):
                    raise Mismatch(f"{path}: nothing is like {brief(inner)} in {brief(actual)}")
            case {"$hides": secret}, _:
                if (text := self.fill(secret)) in json.dumps(actual, default=str):
                    raise Mismatch(f"{path}: it shows {brief(text)}")
            case dict(), dict():
                for key, each in pattern.items():
                    self._match(each, actual.get(self.fill(key), _ABSENT), f"{path}.{key}")
            case list(), list() if len(pattern) == len(actual):
                for index, each in enumerate(pattern):
                    self._match(each, actual[index], f"{path}[{index}]")
            case _ if not self._fits(pattern, actual):
                is_variable = isinstance(pattern, str) and pattern.startswith("$")
                wanted = self.known.get(pattern[1:], pattern) if is_variable else pattern
                raise Mismatch(f"{path}: expected {brief(wanted)}, got {brief(actual)}")

    def _matches(self, pattern: Json, actual: Json) -> bool:
        try:
            self.match(pattern, actual, "")
        except Mismatch:
            return False
        return True

    def _fits(self, pattern: Json, actual: Json) -> bool:
        if isinstance(pattern, str) and "${" in pattern:
            return bool(self.fill(pattern) == actual)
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
                least = self._value_of(name)
                return type(actual) is type(least) and bool(actual > least)
            case ["take", name]:
                self.known[name] = actual
                return True
            case [_, _]:
                return bool(self._value_of(pattern[1:]) == actual)
        return bool(self.known.setdefault(pattern[1:], actual) == actual)

    def _value_of(self, name: str) -> Json:
        match name.split(":", 1):
            case ["new"]:
                return str(uuid4())
            case ["upper", inner]:
                return self._value_of(inner).upper()
            case ["text", length]:
                return "x" * int(length)
            case ["wide", size]:
                return "é" * (int(size) // 2) + "x" * (int(size) % 2)
            case ["controls", length]:
                return "\x01" * int(length)
            case ["base64", size]:
                return b64encode(bytes(int(size))).decode()
            case ["nested", depth]:
                return json.loads("[" * int(depth) + "]" * int(depth))
            case ["in", seconds]:
                return _later(datetime.now(UTC), seconds)
            case ["after", rest]:
                inner, seconds = rest.split(":")
                return _later(datetime.fromisoformat(self.known[inner]), seconds)
        return self.known.setdefault(name, str(uuid4()))


def _later(moment: datetime, seconds: str) -> str:
    moment += timedelta(seconds=float(seconds))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")

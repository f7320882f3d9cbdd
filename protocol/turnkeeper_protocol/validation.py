"""Says in plain words what msgspec found wrong with a value."""

import re

import msgspec

_ABSENT_OR_UNKNOWN = re.compile(
    r"Object (missing required|contains unknown) field `(.*)`", re.DOTALL
)
_TYPES = {
    "int": "a whole number",
    "float": "a number",
    "number": "a number",
    "str": "text",
    "bool": "true or false",
    "object": "an object",
    "array": "a list",
    "bytes": "base64 text",
    "datetime": "a time",
    "null": "null",
}
_BOUNDS = {">=": "at least", ">": "more than", "<=": "at most", "<": "less than"}
# By how each of the patterns in our structs begins.
_PATTERNS = {
    r"^[^\\x00-": "can't be empty or hold control characters",
    r"^[^\\x00]": "can't be empty or hold a NUL",
    "^[0-9a-fA-F]{8}": "must be a UUID",
}


def explained(error: msgspec.ValidationError, name: str = "") -> str:
    """It starts with the field's name, if it is about one. `name` is that of the whole value."""
    fault, _, place = str(error).partition(" - at ")
    path = [name, place.rpartition("$")[2].strip(".`")]
    if field := _ABSENT_OR_UNKNOWN.fullmatch(fault):
        path.append(field[2])
        words: str | None = "is required" if "missing" in field[1] else "is not a known field"
    else:
        words = _in_words(fault)
    if subject := ".".join(filter(None, path)):
        return f"`{subject}` {words}" if words else f"`{subject}`: {fault}"
    return f"the value {words}" if words else fault


def _in_words(fault: str) -> str | None:
    if bound := re.fullmatch(r"Expected `(\w+)`( of length)? ([<>]=?) (\S+)", fault):
        limit = f"{_BOUNDS[bound[3]]} {bound[4].removesuffix('.0')}"
        unit = {"str": "characters", "bytes": "bytes"}.get(bound[1], "items")
        if bound[2] and limit == "at least 1":
            return "can't be empty"
        return f"must have {limit} {unit}" if bound[2] else f"must be {limit}"
    if pattern := re.fullmatch(r"Expected `str` matching regex '(.*)'", fault, re.DOTALL):
        known = (words for start, words in _PATTERNS.items() if pattern[1].startswith(start))
        return next(known, "has a form that isn't allowed")
    if kinds := re.fullmatch(r"Expected `([\w |]+)`, got `\w+`", fault):
        wanted = [_TYPES.get(each, each) for each in kinds[1].split(" | ") if each != "null"]
        return f"must be {' or '.join(wanted or ['null'])}"
    if choice := re.fullmatch(r"Invalid (?:enum )?value (.*)", fault, re.DOTALL):
        return f"can't be {choice[1]}"
    return None

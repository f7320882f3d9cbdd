"""The cases, as `cases/*.yaml` holds them. docs/conformance.md describes the format."""

from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import msgspec
from msgspec import UNSET, Struct, field

from turnkeeper_conformance.profiles import Profile, profiles_of

Json = Any


class Step(Struct, forbid_unknown_fields=True):
    """One player does one thing. Which thing is told by the field that is set."""

    by: str = "owner"
    call: str | None = None
    id: Json = UNSET
    params: Json = field(default_factory=dict)
    result: Json = "$any"
    error: Json = None
    later: str | None = None
    until: bool = False
    times: int = 1
    collect: str | None = None
    expect: str | None = None
    reply: dict[str, Json] | None = None
    respond: Json = None
    log: list[Json] | None = None
    quiet: str | None = None
    send: Json = UNSET
    answer: Json = UNSET
    upgrade: dict[str, str] | None = None
    http: str | None = None
    body: Json = UNSET
    status: int | None = None
    stream: str | None = None
    event: Json = UNSET
    posted: Json = UNSET
    signed: list[str] = field(default_factory=list)
    drop: bool = False
    closed: Json = None
    restart: bool = False
    sleep: float | None = None
    within: float = 0


class Case(Struct, forbid_unknown_fields=True):
    """A sequence of steps that checks the named rules of the manual."""

    id: str
    rules: list[str]
    steps: list[Step]
    needs: list[Profile] = field(default_factory=list)
    """Profiles whose fields it uses. Those of its methods and routes go without saying."""
    slow: bool = False
    fresh: bool = False
    """It gets names that no other case has used or will use."""
    disposable: bool = False
    """It changes what the server's other users would notice."""

    @property
    def profiles(self) -> set[Profile]:
        """All that a server must claim for this case to apply."""
        used = {step.call or step.http or step.stream or "" for step in self.steps}
        return set(self.needs).union(*map(profiles_of, used))

    @property
    def makes_tasks(self) -> bool:
        return any(s.call == "task.create" or s.http == "POST /api/queue/task" for s in self.steps)

    @property
    def restarts(self) -> bool:
        return any(step.restart for step in self.steps)

    @property
    def listens(self) -> bool:
        return any(step.posted is not UNSET for step in self.steps)


def load_cases() -> list[Case]:
    folder = files(__package__) / "cases"
    shared = _read(folder / "shared.yaml")
    return [
        msgspec.convert(case | {"steps": [*_spelled_out(case["steps"], shared)]}, Case)
        for file in sorted(folder.iterdir(), key=lambda each: each.name)
        if file.name != "shared.yaml"
        for case in _read(file)
    ]


def _read(file: Traversable) -> Json:
    return msgspec.yaml.decode(file.read_bytes())


def _spelled_out(steps: list[Json], shared: dict[str, list[Json]]) -> Iterator[Json]:
    """Replaces each `do`, `each` and list of players by the plain steps that it stands for."""
    for step in steps:
        match step:
            case {"by": list(players)}:
                yield from _spelled_out([step | {"by": name} for name in players], shared)
            case {"each": variants, **common}:
                yield from _spelled_out([_merged(common, each) for each in variants], shared)
            case {"do": name, **changes}:
                values: Json = changes.pop("with", {})
                for each in _spelled_out(shared[name], shared):
                    yield _merged(_substituted(each, values), changes)
            case _:
                yield step


def _merged(step: Json, changes: Json) -> Json:
    merged = step | changes
    if "params" in step and "params" in changes:
        merged["params"] = step["params"] | changes["params"]
    return merged


def _substituted(value: Json, values: dict[str, Json]) -> Json:
    match value:
        case dict():
            return {key: _substituted(each, values) for key, each in value.items()}
        case list():
            return [_substituted(each, values) for each in value]
        case str() if value.startswith("$"):
            return values.get(value[1:], value)
    return value

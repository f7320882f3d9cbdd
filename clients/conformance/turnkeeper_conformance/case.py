"""The cases, as `cases/*.yaml` holds them. docs/conformance.md describes the format."""

from importlib.resources import files
from typing import Any

import msgspec
from msgspec import UNSET, Struct, field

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
    log: list[Json] | None = None
    quiet: str | None = None
    send: Json = UNSET
    answer: Json = UNSET
    upgrade: dict[str, str] | None = None
    status: int = 101
    drop: bool = False
    closed: int | None = None
    within: float | None = None
    do: str | None = None


class Case(Struct, forbid_unknown_fields=True):
    """A sequence of steps that checks the named rules of docs/protocol.md."""

    id: str
    rules: list[str]
    steps: list[Step]
    slow: bool = False


def load_cases() -> list[Case]:
    """With each `do` replaced by the steps of that name in `shared.yaml`."""
    folder = files(__package__) / "cases"
    shared = msgspec.yaml.decode((folder / "shared.yaml").read_bytes(), type=dict[str, list[Step]])

    def spelled_out(steps: list[Step]) -> list[Step]:
        return [s for step in steps for s in (spelled_out(shared[step.do]) if step.do else [step])]

    return [
        Case(case.id, case.rules, spelled_out(case.steps), case.slow)
        for file in sorted(folder.iterdir(), key=lambda each: each.name)
        if file.name != "shared.yaml"
        for case in msgspec.yaml.decode(file.read_bytes(), type=list[Case])
    ]

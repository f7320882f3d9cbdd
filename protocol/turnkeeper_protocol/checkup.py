"""What a harness finds when it tries its agents out, without sending any of them a prompt."""

from typing import Annotated, Literal

from msgspec import Meta, field

from turnkeeper_protocol.questions import Sandbox
from turnkeeper_protocol.wire import Name, Params, Wire


class HarnessCheck(Params):
    harness: Name


class AgentCheckup(Wire):
    """`loggedIn` is absent if the agent opens a session but doesn't say."""

    id: str
    program: str | None
    status: Literal["ready", "loggedOut", "broken"]
    logged_in: bool | None = None
    version: str | None = None
    problem: str | None = None
    may_act_unasked: str | None = None
    sandbox: Sandbox | None = None


class Checkup(Wire):
    """`confinedBy` names the means of the sandbox, and `caveats` what is different inside it."""

    agents: Annotated[list[AgentCheckup], Meta(max_length=100)]
    missing_folders: dict[str, str] = field(default_factory=dict)
    confined_by: str | None = None
    caveats: tuple[str, ...] = ()

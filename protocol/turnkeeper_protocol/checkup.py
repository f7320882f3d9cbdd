"""What a harness finds when it tries its agents out, without sending any of them a prompt."""

from typing import Annotated, Literal

from msgspec import Meta, field

from turnkeeper_protocol.questions import Confinement, Sandbox
from turnkeeper_protocol.quotas import Quota
from turnkeeper_protocol.wire import Name, Params, Wire


class HarnessCheck(Params):
    harness: Name
    """The name of the harness that should try its agents."""


class AgentCheckup(Wire):
    """What happened when the harness tried to start one agent."""

    id: str
    """The agent's id."""
    program: str | None
    """The program that starts the agent, or null if there is none."""
    status: Literal["ready", "loggedOut", "broken"]
    """Whether the agent is ready, needs a login, or didn't start."""
    logged_in: bool | None = None
    """Whether the agent is logged in. Absent if it opens a session but doesn't say."""
    version: str | None = None
    """The version that the agent reports."""
    problem: str | None = None
    """What is wrong, in words."""
    may_act_unasked: str | None = None
    """Why the agent may change things without asking, if it may."""
    sandbox: Sandbox | None = None
    """The level of sandbox that the agent runs in."""
    quota: Quota = ()
    """How much of its subscription the agent has used, if it says."""


class Checkup(Wire):
    """A harness's report on its agents."""

    agents: Annotated[list[AgentCheckup], Meta(max_length=100)]
    """The result for each agent."""
    missing_folders: dict[str, str] = field(default_factory=dict)
    """The path of each workspace whose folder is missing, by the workspace's id."""
    confined_by: str | None = None
    """The tool that provides the sandbox, such as bubblewrap."""
    caveats: tuple[str, ...] = ()
    """What is different inside the sandbox, or why there is none."""
    git: str | None = None
    """The version of git that keeps its checkpoints."""
    why_no_changes: str | None = None
    """Why it can't show, undo or land changes, if it can't."""
    max_sandbox: Confinement = "basic"
    """The tightest level that its sandbox can give."""

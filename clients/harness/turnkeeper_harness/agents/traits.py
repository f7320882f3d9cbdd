"""How agents differ. Whatever the harness does for one agent and not another starts here."""

import re
import shutil
from typing import Literal

from msgspec import Struct, field

from turnkeeper_harness.agents import state_folders
from turnkeeper_harness.agents.asking import claude, codex, opencode, qwen, vibe
from turnkeeper_harness.agents.asking.overrides import Overrider
from turnkeeper_harness.sandbox.agent_state import StateFolder
from turnkeeper_protocol.questions import NOT_KNOWN_TO_ASK

# What model services say of a key or a login that is no good. ACP's own code needs no pattern.
_REFUSED_LOGIN = re.compile(
    r"\b401\b|unauthori[sz]ed|authentication[ _](error|failed)|invalid[ _]api[ _]key", re.IGNORECASE
)


class TokenReports(Struct, frozen=True):
    """Where an agent reports tokens, and what each count covers."""

    # The `usage` in its reply to a prompt.
    in_reply: Literal["turn", "session", "last call"] = "turn"
    # The path into an update at which it has a count. That of the "latest call" may be repeated.
    path: tuple[str, ...] = ()
    in_update: Literal["call", "latest call", "session"] = "call"


class AgentSpec(Struct, frozen=True):
    """How to start one kind of agent, and each way in which it needs special handling."""

    id: str
    name: str
    command: tuple[str, ...]
    # The command that logs it in.
    login: str | None = None
    # The prompt that makes it shorten its context.
    compact: str = "/compact"
    # A path into an update and a value there, if a failed turn ends as a good one does.
    failure_sign: tuple[tuple[str, ...], str] | None = None
    # How its own warnings begin, which it sends as if they were the model's words.
    notices: tuple[str, ...] = ()
    # The method of ACP's `authenticate` that takes a key from one of these variables.
    key_login: tuple[str, tuple[str, ...]] | None = None
    # It ends a turn as `cancelled` when a permission is rejected, which would pause the queue.
    rejection_cancels: bool = False
    # A shell command outlives a cancel, so the agent is restarted to end it.
    cancel_leaves_commands: bool = False
    # It silently drops a link to a file outside its folder, so the prompt names the file too.
    drops_outside_links: bool = False
    # How long to wait for text after a turn's end. It is 0 for those known to send none.
    late_output_seconds: float = 0.1
    env: dict[str, str] = field(default_factory=dict)
    # The modes in which it asks before it changes anything. Any other is replaced by the first.
    ask_modes: tuple[str, ...] = ()
    ask_env: dict[str, str] = field(default_factory=dict)
    overrides: Overrider | None = None
    # A prompt that matches would run a command with no request.
    unasked_prompt: re.Pattern[str] | None = None
    # It touches no file and runs nothing, so it needs no sandbox.
    is_harmless: bool = False
    has_own_sandbox: bool = False
    # Where it keeps its settings, its login and its history.
    state: tuple[StateFolder, ...] = ()
    reports_cost: bool | None = None
    tokens: TokenReports = TokenReports()
    # The path into `_meta` at which it takes a cost cap, and how its error at that cap reads.
    cap: tuple[tuple[str, ...], str] | None = None
    # How it says that a session was never wholly stored, as after a kill.
    half_stored: re.Pattern[str] | None = None
    # Its error doesn't say that a session is gone, but `session/list` has all that aren't.
    lists_every_session: bool = False
    # Its own error code for a usage limit, if it doesn't use ACP's.
    limit_code: int | None = None
    # The quota pool that all its models share. By default it is the first.
    main_pool: str | None = None
    # The path into an update at which it says how much of each period's quota is used.
    quota_path: tuple[str, ...] = ()

    @property
    def asks(self) -> bool:
        return bool(self.ask_modes or self.ask_env or self.overrides or self.is_harmless)

    def why_unasked(self, mode: object) -> str | None:
        """Why it may change things without a request, in this mode or with None in ours."""
        if self.ask_modes and mode not in (None, *self.ask_modes):
            return f"it is in the mode {mode!r:.100}, in which it doesn't ask"
        return None if self.asks else NOT_KNOWN_TO_ASK

    @property
    def program(self) -> str | None:
        """Where the command is, or None if it isn't installed."""
        return shutil.which(self.command[0], path=self.env.get("PATH"))

    @property
    def login_advice(self) -> str:
        how = f"run `{self.login}`" if self.login else "log in with the agent's own command"
        return f"As the harness's user, {how}."


def is_refused_login(error: str) -> bool:
    return bool(_REFUSED_LOGIN.search(error))


# Without `default_agent`, the first that is installed is the default.
WELL_KNOWN = (
    AgentSpec(
        "claude",
        "Claude",
        ("claude-agent-acp",),
        "claude /login",
        ask_modes=("default", "plan", "dontAsk"),
        overrides=claude.overrides,
        late_output_seconds=0,
        state=state_folders.CLAUDE,
        reports_cost=True,
        cap=(("claudeCode", "options", "maxBudgetUsd"), "Reached maximum budget"),
        main_pool="plan",
        quota_path=("_meta", "_claude/rateLimit", "unifiedWindows"),
    ),
    AgentSpec(
        "codex",
        "Codex",
        ("codex-acp",),
        "codex login",
        failure_sign=(("_meta", "codex", "threadStatus", "type"), "systemError"),
        notices=("Warning: ",),
        key_login=("api-key", ("CODEX_API_KEY", "OPENAI_API_KEY")),
        rejection_cancels=True,
        cancel_leaves_commands=True,
        ask_modes=("read-only",),
        overrides=codex.overrides,
        late_output_seconds=0,
        has_own_sandbox=True,
        state=state_folders.CODEX,
        reports_cost=False,
        tokens=TokenReports(path=("used",), in_update="latest call"),
        half_stored=re.compile(r"rollout at .* (is empty|does not start with session metadata)"),
        main_pool="codex",
    ),
    AgentSpec(
        "opencode",
        "OpenCode",
        ("opencode", "acp"),
        "opencode auth login",
        overrides=opencode.overrides,
        late_output_seconds=0,
        unasked_prompt=re.compile(r"\s*/.*!`", re.DOTALL),
        state=state_folders.OPENCODE,
        lists_every_session=True,
        tokens=TokenReports(in_reply="last call"),
    ),
    AgentSpec(
        "qwen",
        "Qwen",
        ("qwen", "--acp"),
        "qwen",
        compact="/compress",
        drops_outside_links=True,
        ask_modes=("default", "plan"),
        overrides=qwen.overrides,
        late_output_seconds=0,
        state=state_folders.QWEN,
        reports_cost=False,
        tokens=TokenReports(path=("_meta", "usage", "totalTokens")),
        limit_code=429,
    ),
    AgentSpec(
        "vibe",
        "Vibe",
        ("vibe-acp",),
        "vibe --setup",
        ask_modes=("ask",),
        overrides=vibe.overrides,
        late_output_seconds=0,
        state=state_folders.VIBE,
        tokens=TokenReports("session", ("_meta", "totalTokens"), "session"),
        limit_code=-31001,
    ),
    AgentSpec(
        "gemini",
        "Gemini",
        ("gemini", "--acp"),
        "gemini",
        compact="/compress",
        state=state_folders.GEMINI,
    ),
    AgentSpec("goose", "goose", ("goose", "acp"), state=state_folders.GOOSE),
    AgentSpec("copilot", "Copilot", ("copilot", "--acp", "--stdio"), state=state_folders.COPILOT),
    AgentSpec("cursor", "Cursor", ("cursor-agent", "acp"), state=state_folders.CURSOR),
    AgentSpec("kimi", "Kimi", ("kimi", "acp"), state=state_folders.KIMI),
)

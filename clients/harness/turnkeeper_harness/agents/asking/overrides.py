"""What the modules beside this one are given, and what they give back."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from turnkeeper_harness.processes.launcher import Launcher
from turnkeeper_protocol.wire import JsonObject


@dataclass(frozen=True)
class AgentStart:
    """An agent that is about to start. `own_env` is what its configuration adds."""

    command: tuple[str, ...]
    own_env: Mapping[str, str]
    launcher: Launcher

    @property
    def env(self) -> dict[str, str]:
        return self.launcher.environment | dict(self.own_env)

    def settings_folders(self, variable: str, name: str) -> list[Path]:
        """The person's own, and then the project's from the outermost inwards."""
        own = self.env.get(variable) or Path(self.env.get("HOME") or Path.home(), name)
        folder = self.launcher.folder
        return [Path(own), *(each / name for each in (*reversed(folder.parents), folder))]


@dataclass(frozen=True)
class Overrides:
    """What to change at launch so that an agent asks before it acts."""

    env: Mapping[str, str] = field(default_factory=dict)
    # For `_meta`, as the session is opened.
    meta: JsonObject = field(default_factory=dict)
    replaced_files: Mapping[Path, bytes] = field(default_factory=dict)
    # Why it may act unasked all the same.
    unasked_reason: str | None = None


Overrider = Callable[[AgentStart], Awaitable[Overrides]]

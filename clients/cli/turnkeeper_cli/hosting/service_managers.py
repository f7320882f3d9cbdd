"""The user's own service manager: systemd on Linux, launchd on macOS."""

import os
import plistlib
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import platformdirs

from turnkeeper_cli.failures import Failure


class ServiceManager(ABC):
    """Starts and stops the server as a service. `file` holds its definition."""

    file: Path
    logs: str

    @abstractmethod
    def definition(
        self, command: Sequence[str], env: Mapping[str, str], stop_seconds: int
    ) -> bytes:
        """`stop_seconds` is how long the server may take to stop before it is killed."""

    @abstractmethod
    def start(self) -> None:
        """Now and at every login. A running service is restarted with the new definition."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def is_running(self) -> bool: ...

    def outlive_logout(self) -> bool:
        return False


class Systemd(ServiceManager):
    _UNIT = "turnkeeper.service"

    def __init__(self) -> None:
        self.file = platformdirs.user_config_path() / "systemd/user" / self._UNIT
        self.logs = f"journalctl --user -u {self._UNIT}"

    def definition(
        self, command: Sequence[str], env: Mapping[str, str], stop_seconds: int
    ) -> bytes:
        lines = [
            "[Unit]",
            "Description=Turnkeeper",
            "",
            "[Service]",
            # The colon turns off the expansion of `$`.
            f"ExecStart=:{' '.join(map(_quoted, command))}",
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in env.items()),
            "Restart=on-failure",
            "RestartSec=5",
            f"TimeoutStopSec={stop_seconds}",
            # The server ends its own agents, and a check that runs out of memory isn't its end.
            "KillMode=mixed",
            "OOMPolicy=continue",
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return os.fsencode("\n".join(lines) + "\n")

    def start(self) -> None:
        for words in (["daemon-reload"], ["enable", self._UNIT], ["restart", self._UNIT]):
            _run("systemctl", "--user", *words, must=True)

    def stop(self) -> None:
        _run("systemctl", "--user", "disable", "--now", self._UNIT, must=self.is_running())

    def is_running(self) -> bool:
        return _run("systemctl", "--user", "is-active", self._UNIT) is not None

    def outlive_logout(self) -> bool:
        return _run("loginctl", "--no-ask-password", "enable-linger") is not None


class Launchd(ServiceManager):
    _LABEL = "turnkeeper"

    def __init__(self) -> None:
        self.file = Path.home() / f"Library/LaunchAgents/{self._LABEL}.plist"
        self.logs = str(Path.home() / "Library/Logs/turnkeeper.log")
        self._domain = f"gui/{os.getuid()}"

    def definition(
        self, command: Sequence[str], env: Mapping[str, str], stop_seconds: int
    ) -> bytes:
        return plistlib.dumps(
            {
                "Label": self._LABEL,
                "ProgramArguments": list(command),
                "EnvironmentVariables": dict(env),
                "RunAtLoad": True,
                # Or launchd throttles the CPU and disk of the server and its agents.
                "ProcessType": "Interactive",
                "ExitTimeOut": stop_seconds,
                "KeepAlive": {"SuccessfulExit": False},
                "StandardOutPath": self.logs,
                "StandardErrorPath": self.logs,
            }
        )

    def start(self) -> None:
        self.stop()
        _run("launchctl", "bootstrap", self._domain, str(self.file), must=True)

    def stop(self) -> None:
        _run("launchctl", "bootout", f"{self._domain}/{self._LABEL}", must=self.is_running())

    def is_running(self) -> bool:
        return "state = running" in (
            _run("launchctl", "print", f"{self._domain}/{self._LABEL}") or ""
        )


def own_manager() -> ServiceManager:
    return Launchd() if sys.platform == "darwin" else Systemd()


def _quoted(word: str) -> str:
    escaped = word.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped.replace("%", "%%")}"'


def _run(*command: str, must: bool = False) -> str | None:
    """Return what it printed, or None if it failed."""
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
        )
        problem = done.stderr.strip() or f"it exited with {done.returncode}"
        if done.returncode == 0:
            return done.stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        problem = str(error)
    if must:
        advice = "Without a user service manager, run `turnkeeper serve` under tmux or nohup."
        raise Failure(f"`{' '.join(command)}` failed: {problem}", advice)
    return None

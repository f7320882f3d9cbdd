"""Reads `turnkeeper.toml`, builds the harness from it, and describes the result."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import httpx
from msgspec import Meta

from turnkeeper_cli.failures import Failure
from turnkeeper_harness.config import ConfigError, HarnessConfig, read_config
from turnkeeper_harness.processes.launcher import Secrets
from turnkeeper_protocol.limits import LIMITS, MIB, Limits

if TYPE_CHECKING:
    from turnkeeper_harness.harness import Harness

CONFIG_NAME = "turnkeeper.toml"

Days = Annotated[int, Meta(ge=1, le=36_500)]
Amount = Annotated[int, Meta(ge=1, le=10**9)]


class Config(HarnessConfig, forbid_unknown_fields=True):
    """`turnkeeper.toml`: the harness's keys, and the server's."""

    allowed_origins: tuple[str, ...] = ()
    webhook_allowed_hosts: tuple[str, ...] = ()
    inbox_trusted: bool = False
    grace_seconds: Annotated[float, Meta(ge=0)] = 20
    public_url: str | None = None
    keep_sessions_days: Days | None = None
    keep_run_folders_days: Days | None = None
    turn_log_megabytes: Amount = LIMITS.turn_log_bytes // MIB
    person_megabytes: Amount = LIMITS.person_stored_bytes // MIB
    person_sessions: Amount = LIMITS.person_sessions
    person_tasks: Amount = LIMITS.person_tasks

    @property
    def limits(self) -> Limits:
        return Limits(
            turn_log_bytes=self.turn_log_megabytes * MIB,
            person_stored_bytes=self.person_megabytes * MIB,
            person_sessions=self.person_sessions,
            person_tasks=self.person_tasks,
        )

    def __post_init__(self) -> None:
        if self.public_url is not None:
            self.public_url = _checked_public_url(self.public_url)


def _checked_public_url(url: str) -> str:
    with suppress(httpx.InvalidURL):
        parsed = httpx.URL(url.strip())
        extras = parsed.userinfo or parsed.query or parsed.fragment
        if parsed.scheme in ("http", "https") and parsed.host and not extras:
            return str(parsed).rstrip("/")
    raise ValueError(f"`public_url` must look like https://laptop.example.net, not {url!r}")


def read(file: Path) -> Config:
    """A server needs no file."""
    try:
        return read_config(file, Config) if file.exists() else Config()
    except ConfigError as error:
        raise Failure(str(error)) from None


def load(file: Path, secrets: Secrets, *, built_in: bool) -> tuple[Config, "Harness"]:
    config = read(file)
    return config, build(config, file, secrets, built_in=built_in)


def build(config: Config, file: Path, secrets: Secrets, *, built_in: bool) -> "Harness":
    # Here, so that neither the server nor the list of commands imports the harness.
    from turnkeeper_harness.harness import Harness

    try:
        return Harness(config, built_in=built_in, secrets=secrets)
    except ConfigError as error:
        raise Failure(f"{file}: {error}") from None


def describe_agents(harness: "Harness") -> str:
    from turnkeeper_harness.agents.catalog import DEMO

    default = next((each.id for each in harness.offer.agents if not each.only_when_named), None)
    names = [f"{name} (default)" if name == default else name for name in harness.agents]
    advice = "" if default else f" (no real agent is on PATH; try --agent {DEMO})"
    return ", ".join(names) + advice


def describe_sandbox(config: Config, harness: "Harness") -> str:
    if config.sandbox == "off":
        return "off, so an agent can read all that this user can, tokens included"
    backend = harness.launchers.backend
    return (
        backend.name
        if backend
        else f"no real agent or check can start: {harness.launchers.why_no_backend}"
    )

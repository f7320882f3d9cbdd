"""The server under test, what it claims, and what the kit may do to it."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from turnkeeper_conformance.case import Case
from turnkeeper_conformance.profiles import PROFILES, Profile


@dataclass(frozen=True)
class Target:
    """The options of `turnkeeper conformance`, which docs/conformance.md explains."""

    url: str
    token: str
    timeout: float = 30
    jobs: int = 4
    profiles: tuple[Profile, ...] = PROFILES
    slow: bool = False
    disposable: bool = False
    restart: str | None = None
    listen: tuple[str, int] | None = None

    @property
    def is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    @property
    def origin(self) -> str:
        parts = urlsplit(self.url)
        return f"{parts.scheme.replace('ws', 'http')}://{parts.netloc}"

    @property
    def http_url(self) -> str:
        return self.origin + urlsplit(self.url).path.removesuffix("/rpc")

    def options_missing_for(self, case: Case) -> list[str]:
        """What it would take to run this case. If that is nothing, the case runs."""
        lacking = {
            "--slow": case.slow and not self.slow,
            "--disposable": case.disposable and not self.disposable,
            "--restart": case.restarts and not self.restart,
            "--listen": case.listens and not self.listen,
        }
        unclaimed = sorted(case.profiles - {"queue", *self.profiles})
        return [f"--profile {each}" for each in unclaimed] + [o for o in lacking if lacking[o]]

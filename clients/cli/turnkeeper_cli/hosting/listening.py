"""Where the server listens, and how tokens are kept from crossing a network in the clear."""

import ipaddress
import re
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any

import click

from turnkeeper_cli.failures import Exit, Failure

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----.+?-----END CERTIFICATE-----", re.DOTALL)
_OPTIONS = (
    click.option("--host", default="127.0.0.1", show_default=True, help="Where to listen."),
    click.option("--port", default=7420, show_default=True, type=click.IntRange(0, 65535)),
    click.option("--tls-cert", type=_FILE, help="Serve TLS with this PEM certificate chain."),
    click.option("--tls-key", type=_FILE, help="The certificate's private key."),
    click.option(
        "--behind-proxy", is_flag=True, help="A proxy or a tunnel encrypts what reaches --host."
    ),
)


@dataclass(frozen=True)
class ListenOptions:
    """The options of `serve` and `service install` that choose the address and TLS."""

    host: str
    port: int
    tls_cert: Path | None
    tls_key: Path | None
    behind_proxy: bool

    @property
    def arguments(self) -> list[str]:
        """The options that say this again, from any folder."""
        words = ["--host", self.host, "--port", str(self.port)]
        if self.tls_cert and self.tls_key:
            words += ["--tls-cert", str(self.tls_cert.absolute())]
            words += ["--tls-key", str(self.tls_key.absolute())]
        return words + ["--behind-proxy"] * self.behind_proxy

    @property
    def certificate(self) -> str | None:
        """The server's own, which is the first of the chain."""
        found = self.tls_cert and _CERTIFICATE.search(self.tls_cert.read_text("latin-1"))
        return found[0] if found else None

    def tls(self, public_url: str | None) -> ssl.SSLContext | None:
        """Refuses to go without, unless only this machine can connect or a proxy is stated."""
        if self.tls_cert:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            try:
                context.load_cert_chain(self.tls_cert, self.tls_key, password="")
            except OSError as error:
                message = f"can't serve TLS with {self.tls_cert} and {self.tls_key}: {error}"
                advice = "Both must be PEM files that belong together, with no passphrase."
                raise Failure(message, advice) from None
            return context
        has_proxy = self.behind_proxy or (public_url or "").startswith("https:")
        if not has_proxy and _reaches_beyond_loopback(self.host):
            advice = (
                "Give --tls-cert and --tls-key. If a proxy or a tunnel encrypts the traffic, give "
                "--behind-proxy, or set an https `public_url` in turnkeeper.toml."
            )
            message = f"listening on {self.host or 'every address'} would send tokens in the clear"
            raise Failure(message, advice, Exit.USAGE)
        return None


def listening_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one argument, `listening`, for them all."""

    @wraps(command)
    def run(**given: Any) -> None:
        listening = ListenOptions(
            **{name: given.pop(name) for name in ListenOptions.__annotations__}
        )
        if bool(listening.tls_cert) != bool(listening.tls_key):
            raise click.UsageError("Give both --tls-cert and --tls-key.")
        command(listening=listening, **given)

    with_options: Callable[..., None] = run
    for option in reversed(_OPTIONS):
        with_options = option(with_options)
    return with_options


def _reaches_beyond_loopback(host: str) -> bool:
    try:
        found = socket.getaddrinfo(host or None, 0, flags=socket.AI_PASSIVE)
    except (OSError, UnicodeError) as error:
        raise Failure(f"can't listen on {host}: {error}", "Try another --host.") from None
    return not all(ipaddress.ip_address(address[0]).is_loopback for *_, address in found)

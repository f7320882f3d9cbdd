"""Shows a link that signs a browser in to the console."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

import click

from turnkeeper_cli import terminal
from turnkeeper_protocol.access import SignInCode
from turnkeeper_protocol.console import sign_in_link

qr_option = click.option("--qr", is_flag=True, help="Show the sign-in link as a QR code too.")


def link_for(code: SignInCode, socket_url: str) -> str:
    base = "http" + socket_url.removeprefix("ws").removesuffix("/rpc")
    return code.url or sign_in_link(base, code.code)


def show_qr(link: str) -> None:
    import segno

    # Its own colours, since a scanner may not read a code that a light theme has inverted.
    rows = segno.make_qr(link, error="l").matrix_iter(border=2)
    cells = ["".join("1" if dark else "0" for dark in row) for row in rows]
    for upper, lower in zip(cells[::2], [*cells[1::2], cells[0]], strict=False):
        blocks = "".join(" ▄▀█"[int(a + b, 2)] for a, b in zip(upper, lower, strict=True))
        click.echo(click.style(blocks, fg=16, bg=231))
    if _is_loopback(urlsplit(link).hostname or ""):
        terminal.note(
            "A phone can't reach this address. Set `public_url`: see docs/console.md.", "yellow"
        )


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"

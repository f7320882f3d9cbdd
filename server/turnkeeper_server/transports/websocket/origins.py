"""Which web pages may open the socket."""

import ipaddress
from collections.abc import Collection
from urllib.parse import urlsplit

import httpx

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def origin_is_welcome(
    origin: str, host: str, own_name: str, allowed: Collection[str], has_tls: bool
) -> bool:
    """`host` is the request's Host header, and `own_name` what the server was told to listen on."""
    origin, host = origin.lower(), host.lower()
    # With TLS, a browser has checked the name against our certificate.
    if origin in allowed or (has_tls and origin == f"https://{host}"):
        return True
    try:
        address = urlsplit(f"//{host}")
        name, port = address.hostname or "", f":{address.port}" if address.port else ""
    except ValueError:
        return False
    if host.removesuffix(port) in _LOOPBACK_NAMES:
        return origin in (f"http://{each}{port}" for each in _LOOPBACK_NAMES)
    # Any other name could be a stranger's, rebound to our address.
    is_ours = name == own_name.lower() or _is_ip_address(name)
    return is_ours and origin in (f"http://{host}", f"https://{host}")


def origin_of(url: str) -> str:
    """As a browser writes it: in lower case and ASCII, without a default port."""
    parsed = httpx.URL(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def _is_ip_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

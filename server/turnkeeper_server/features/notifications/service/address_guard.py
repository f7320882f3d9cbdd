"""Keeps webhooks away from the server's own machine and network."""

import socket
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

import anyio
import httpx

from turnkeeper_protocol.errors import Reason, RpcError, refusal
from turnkeeper_protocol.tasks import SharedFields

Resolver = Callable[[str], Awaitable[list[str]]]
"""From a host's name to its addresses. Raises `OSError` if it has none."""

_LOOKUP_TIMEOUT_S = 3
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


async def system_resolver(host: str) -> list[str]:
    found = await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class AddressGuard:
    """Refuses a host that resolves to a private address, unless it is listed."""

    def __init__(self, allowed_hosts: Collection[str], resolver: Resolver) -> None:
        self._allowed = {host.lower().replace("[", "").replace("]", "") for host in allowed_hosts}
        self._resolver = resolver

    def lists(self, host: str, port: int) -> bool:
        name = host.lower().strip("[]")
        return not self._allowed.isdisjoint((name, f"{name}:{port}"))

    async def vet_params(self, params: SharedFields) -> None:
        """A name that doesn't resolve just now is let through, since sending checks it again."""
        if isinstance(params.webhook, str):
            with suppress(OSError):
                await self.addresses_of(parse_url(params.webhook))

    async def addresses_of(self, url: httpx.URL) -> list[str]:
        """Connect to one of these and not to the name, which may resolve otherwise next time."""
        host = url.raw_host.decode()
        try:
            addresses = [str(ip_address(host))]
        except ValueError:
            with anyio.fail_after(_LOOKUP_TIMEOUT_S):
                addresses = await self._resolver(host)
        port = url.port or (443 if url.scheme == "https" else 80)
        if not self.lists(host, port) and not all(
            _is_public(ip_address(each)) for each in addresses
        ):
            raise _bad(f"{host} is not public. List it in `webhook_allowed_hosts` to allow it")
        return addresses


def parse_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        # Each of these raises for a name that can't be looked up.
        host = url.host and url.raw_host.decode().encode("idna")
    except (httpx.InvalidURL, UnicodeError) as error:
        raise _bad(f"it is not a URL: {error}") from None
    if url.scheme not in ("http", "https") or not host or not 0 < (url.port or 80) < 65536:
        raise _bad("it must be an http or https URL with a host")
    return url


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return _is_public(inner)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast


def _bad(why: str) -> RpcError:
    return refusal(Reason.INVALID_PARAMS, f"`webhook`: {why}")

"""Reads a libpq URL for asyncpg, which sends any option that it doesn't know to the server."""

import os
import ssl
from urllib.parse import quote, unquote, urlencode

import certifi

from turnkeeper_server.errors import StartupError

# They tune libpq or name the client. A node has its own heartbeat, and its own name.
_OF_NO_CONSEQUENCE = {
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"),
    *("tcp_user_timeout", "load_balance_hosts", "sslcompression", "sslkeylogfile"),
    *("application_name", "fallback_application_name", "client_encoding"),
    *("min_protocol_version", "max_protocol_version"),
    # Hosts add these for other drivers.
    *("supa", "connection_limit", "pool_timeout"),
}
# Options about security, each with the variable that can set it and the values that ask for
# nothing that asyncpg lacks.
_SECURITY = {
    "channel_binding": ("PGCHANNELBINDING", ("disable", "prefer")),
    "gssencmode": ("PGGSSENCMODE", ("disable", "prefer")),
    "gssdelegation": ("PGGSSDELEGATION", ("0",)),
    "sslcertmode": ("PGSSLCERTMODE", ("allow",)),
    "sslsni": ("PGSSLSNI", ("1",)),
    "requiressl": ("PGREQUIRESSL", ("0",)),
    "require_auth": ("PGREQUIREAUTH", ()),
    "requirepeer": ("PGREQUIREPEER", ()),
    "sslcrldir": ("PGSSLCRLDIR", ()),
    "hostaddr": ("PGHOSTADDR", ()),
}
_INSTEAD = "`sslmode=verify-full&sslrootcert=system` checks the server's identity in another way."


def read_url(url: str) -> tuple[str, float | None]:
    """Return the URL for asyncpg, and how many seconds connecting may take."""
    address, _, query = url.partition("?")
    pairs = (each.partition("=") for each in query.split("&") if each)
    options = {unquote(name): unquote(value) for name, _, value in pairs}
    for name, (variable, harmless) in _SECURITY.items():
        if (value := options.pop(name, os.environ.get(variable))) and value not in harmless:
            raise StartupError(
                f"the database option `{name}={value}` can't be honoured, and so isn't ignored. "
                f"Remove it from the URL, or unset {variable}. {_INSTEAD}"
            )
    if options.pop("pgbouncer", "false") != "false":
        raise StartupError(
            "`pgbouncer` names a pooler in transaction mode, through which nodes can't hear each "
            "other. Use the database's direct URL."
        )
    if options.pop("ssl", "false") != "false":
        options.setdefault("sslmode", "require")
    if options.get("sslrootcert", os.environ.get("PGSSLROOTCERT")) == "system":
        mode = options.setdefault("sslmode", os.environ.get("PGSSLMODE", "verify-full"))
        if mode != "verify-full":
            raise StartupError(f"`sslrootcert=system` needs `sslmode=verify-full`, not {mode}")
        options["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
    for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        if (file := options.get(name)) and not os.access(file, os.R_OK):
            raise StartupError(f"the database option `{name}` names {file}, which can't be read")
    seconds = options.pop("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT", "0"))
    if not seconds.isdecimal():
        raise StartupError(f"`connect_timeout` must be a number of seconds, not {seconds!r}")
    kept = {name: value for name, value in options.items() if name not in _OF_NO_CONSEQUENCE}
    return f"{address}?{urlencode(kept, quote_via=quote)}".rstrip("?"), int(seconds) or None

"""PostgreSQL URLs as hosted databases hand them out."""

import asyncio
import ssl
from contextlib import suppress
from urllib.parse import parse_qs, urlsplit

import pytest
import trustme

from tests.support.local_server import LocalServer
from turnkeeper_server.db.postgres_url import read_url
from turnkeeper_server.errors import StartupError


@pytest.mark.heavy
async def test_ordinary_options_start(tmp_path, database):
    options = (
        "connect_timeout=10&keepalives=1&keepalives_idle=30&channel_binding=prefer&sslmode=prefer"
        "&gssencmode=disable&application_name=keeper&target_session_attrs=read-write"
        "&options=-c%20lock_timeout%3D0"
    )
    server = LocalServer(tmp_path, database_url=f"{database}?{options}")
    await server.start()
    try:
        assert (await server.admin.call("session.list"))["sessions"] == []
    finally:
        await server.stop()


@pytest.mark.heavy
async def test_the_systems_certificates_are_never_a_way_to_go_without_tls(tmp_path, database):
    with pytest.raises(StartupError, match="SSL"):
        await LocalServer(tmp_path, database_url=f"{database}?sslrootcert=system").start()


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("options", "cause"),
    [("sslrootcert=system", "certificate was refused"), ("sslmode=verify-full", "`sslrootcert")],
)
async def test_a_certificate_that_fails_is_named(tmp_path, monkeypatch, options, cause):
    async def start_tls(reader, writer):
        await reader.readexactly(8)
        writer.write(b"S")
        with suppress(OSError):
            await writer.start_tls(context)

    monkeypatch.setenv("HOME", str(tmp_path))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    async with await asyncio.start_server(start_tls, "127.0.0.1") as database:
        url = f"postgresql://keeper@127.0.0.1:{database.sockets[0].getsockname()[1]}/db?{options}"
        with pytest.raises(StartupError, match=cause):
            await LocalServer(tmp_path / "data", database_url=url).start()


def test_the_systems_certificates_mean_a_full_check():
    url, _ = read_url("postgresql://db.example/keeper?sslrootcert=system")
    options = parse_qs(urlsplit(url).query)
    trusted = ssl.create_default_context(cafile=options["sslrootcert"][0])
    assert (options["sslmode"], bool(trusted.get_ca_certs())) == (["verify-full"], True)


@pytest.mark.parametrize(
    "option",
    [
        "channel_binding=require",
        "gssencmode=require",
        "require_auth=scram-sha-256",
        "sslrootcert=system&sslmode=require",
        "connect_timeout=soon",
        "pgbouncer=true",
        "sslcert=/nowhere.pem",
    ],
)
def test_what_can_not_be_honoured_is_refused_by_name(option):
    with pytest.raises(StartupError, match=option.partition("=")[0]):
        read_url(f"postgresql://db.example/keeper?{option}")


def test_the_environment_can_ask_for_it_too(monkeypatch):
    monkeypatch.setenv("PGCHANNELBINDING", "require")
    with pytest.raises(StartupError, match="PGCHANNELBINDING"):
        read_url("postgresql://db.example/keeper")

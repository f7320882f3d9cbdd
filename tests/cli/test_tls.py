"""Tokens cross no network in the clear, unless the operator says that something else encrypts."""

import ssl

import httpx
import pytest
import trustme
from websockets.exceptions import InvalidStatus

from tests.support.wire import Wire


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def tls(machine, authority):
    """The options for a certificate that names a public host, and not this machine's address."""
    certificate = authority.create_child_ca().issue_cert("keeper.test")
    chain, key = machine.root / "chain.pem", machine.root / "key.pem"
    chain.write_bytes(b"".join(each.bytes() for each in certificate.cert_chain_pems))
    certificate.private_key_pem.write_to_path(key)
    return "--tls-cert", chain, "--tls-key", key


def serve(machine, *options):
    return "serve", "--data", machine.data, "--port", "0", *options


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0"])
async def test_it_does_not_listen_beyond_loopback_in_the_clear(machine, host):
    (machine.data / "turnkeeper.toml").write_text('public_url = "http://keeper.test"')
    refused = await machine.run(*serve(machine, "--host", host))
    assert refused.code == 2
    assert all(word in refused.err for word in ("--tls-cert", "--behind-proxy", "public_url"))
    assert [each.name for each in machine.data.iterdir()] == ["turnkeeper.toml"]


@pytest.mark.parametrize(
    ("config", "options"), [("", ["--behind-proxy"]), ('public_url = "https://keeper.test"', [])]
)
async def test_a_stated_proxy_will_do(machine, config, options):
    (machine.data / "turnkeeper.toml").write_text(config)
    server = await machine.start(*serve(machine, "--host", "0.0.0.0", *options))
    assert await server.shows("listening on ws:")


async def test_tls_serves_outside_clients_the_local_commands_and_its_own_harness(
    machine, authority, tls
):
    server = await machine.start(*serve(machine, "--host", "0.0.0.0", *tls))
    port = (await server.shows(r"listening on wss://127.0.0.1:(\d+)"))[1]
    assert (await machine.run("send", "-a", "demo", "--wait", "hi")).out == "You said: hi\n"

    authority.configure_trust(trust := ssl.create_default_context())
    token = (machine.data / "admin.token").read_text().strip()

    def connect(token, origin):
        there = {"ssl": trust, "host": "127.0.0.1", "origin": origin}
        return Wire.open(f"wss://keeper.test:{port}/rpc", token, **there)

    wire = await connect(token, f"https://keeper.test:{port}")
    session = await wire.new_session(agentPreset="demo")
    assert (await session.run(long := "word" * 200_000))["reply"] == f"You said: {long}"
    await wire.close()
    with pytest.raises(InvalidStatus, match="403"):
        await connect(token, "https://elsewhere.test")
    stranger = await connect(None, None)
    await stranger.socket.send("x" * 200_000)
    await stranger.closed()
    async with httpx.AsyncClient(trust_env=False) as http:
        with pytest.raises(httpx.TransportError):
            await http.get(f"http://127.0.0.1:{port}/healthz")


async def test_bad_tls_files_are_refused_in_words(machine, tls):
    assert "both" in (await machine.run(*serve(machine, *tls[:2]))).err
    swapped = await machine.run(*serve(machine, "--tls-cert", tls[3], "--tls-key", tls[1]))
    assert (swapped.code, "can't serve TLS" in swapped.err) == (1, True)

"""`serve` and `harness`, and finding the local server."""

import asyncio
import signal
import urllib.error
import urllib.request

import segno

from tests.support.processes import SCRIPTED_AGENT, agent_toml


async def health(port):
    def get():
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return opener.open(f"http://127.0.0.1:{port}/healthz").status
        except urllib.error.HTTPError as error:
            return error.code

    return await asyncio.to_thread(get)


async def test_healthz_waits_for_the_built_in_harness(server):
    assert await health(server.port) == 503
    await server.built_in_harness()
    assert await health(server.port) == 200


async def test_serve_says_why_it_can_not_start(machine, tmp_path):
    await machine.serve('users = ["alice"]')
    assert await health(machine.port) == 200
    assert "`users` is ignored" in machine.server.output
    other, wrapped = ("--data", tmp_path / "other"), 65536 + machine.port
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad/turnkeeper.toml").write_text("capcity = 2")
    for arguments, cause in [
        (("--data", machine.data, "--port", "0"), "another server"),
        ((*other, "--port", str(machine.port)), "--port"),
        ((*other, "--database", "mysql://me:secret@localhost/db"), "sqlite:///PATH"),
        *(
            ((*other, "--database", f"postgresql://me:secret@{place}"), "65535")
            for place in (
                f"127.0.0.1:{wrapped}/db",
                f"/db?host=127.0.0.1:{wrapped}",
                f"/db?host=127.0.0.1&port={wrapped}",
            )
        ),
        (("--data", tmp_path / "bad"), "capcity"),
    ]:
        refused = await machine.run("serve", *arguments)
        assert (refused.code, cause in refused.err, "secret" in refused.err) == (1, True, False)


async def test_the_admin_token_goes_only_to_the_running_server_that_wrote_it(machine, server):
    nothing = await machine.run("queue")
    assert (nothing.code, "turnkeeper serve" in nothing.err) == (3, True)
    await machine.serve()
    assert (await machine.run("token", "list", TURNKEEPER_URL=machine.url)).code == 0
    elsewhere = await machine.run("token", "list", TURNKEEPER_URL=server.url)
    assert (elsewhere.code, "there is no token" in elsewhere.err) == (4, True)
    assert (await machine.run("queue", TURNKEEPER_URL="localhost:7420")).code == 2
    [note] = machine.home.glob(".local/state/turnkeeper/servers/*.json")
    note.write_text(note.read_text().replace(machine.url, server.url))  # As an agent could.
    assert "there is no token" in (await machine.run("token", "list")).err
    await machine.server.end(signal.SIGKILL)
    gone = await machine.run("queue", TURNKEEPER_PATIENCE="0")
    assert (gone.code, "no Turnkeeper server is running" in gone.err) == (3, True)


async def test_a_user_works_through_a_dialling_harness(machine):
    await machine.serve()
    alice = {"TURNKEEPER_URL": machine.url, "TURNKEEPER_TOKEN": await machine.token("alice")}
    assert "--workspace" in (await machine.run("send", "hi", **alice)).err
    config = f'users = ["alice"]\n[workspaces.site]\npath = "{machine.folder}"\n'
    harness = await machine.dial_in(config + agent_toml("scripted", SCRIPTED_AGENT))
    assert (await machine.run("send", "--wait", "hi", **alice)).out == "hi\n"

    assert (await machine.run("harness", "--config", machine.root / "remote.toml")).code == 4
    await machine.admin.call("token.revoke", name="remote")
    assert await harness.exit_code() == 4


async def test_open_prints_a_link_at_the_public_url_and_its_qr_code(machine):
    await machine.serve('public_url = "https://laptop.example/"')
    link, *picture = (await machine.run("open", "--qr")).out.splitlines()
    code = link.removeprefix("https://laptop.example/#/sign-in/")
    assert (await (await machine.connect()).call("signin.redeem", code=code))["token"]
    rows = [[each in dark for each in line] for line in picture for dark in ("▀█", "▄█")]
    assert rows[:-1] == [
        [*map(bool, row)] for row in segno.make_qr(link, "l").matrix_iter(border=2)
    ]

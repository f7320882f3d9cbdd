"""Nodes as real processes behind nginx: starting, dying, hanging, and passing the kit."""

import asyncio
import signal
import ssl
import sys
import time
from datetime import datetime

import pytest
import trustme

from tests.support.postgres import PASSWORD, free_port
from tests.support.wire import eventually
from turnkeeper_server.db import postgres as store
from turnkeeper_server.db.schema import bundled_migrations
from turnkeeper_server.errors import StartupError

pytestmark = [pytest.mark.heavy, pytest.mark.timeout(400)]

A_DAY_AHEAD = (
    "import time; real = time.time_ns; time.time_ns = lambda: real() + 86400 * 10**9\n"
    "from turnkeeper_cli.main import main; main()"
)


async def test_the_conformance_kit_passes_round_robin_over_three_nodes(cluster):
    await cluster.serve_nodes(3)
    kit = await cluster.start(
        "conformance", "--url", cluster.url, TURNKEEPER_TOKEN=cluster.admin_token
    )
    assert await kit.process.wait() == 0, kit.output


async def test_the_example_puts_tls_in_front_of_two_nodes(cluster, tmp_path):
    authority, file = trustme.CA(), tmp_path / "site.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(file)
    authority.configure_trust(tls := ssl.create_default_context())
    await cluster.serve_nodes(2, certificate=file)
    assert (await cluster.admin.call("options.get"))["harnesses"] == []
    for node in cluster.nodes.values():
        wire = await cluster.connect(cluster.admin_token, ssl=tls)
        assert (await wire.call("hello"))["principal"]["name"] == "admin"
        assert await node.end() == 0


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "hangs"])
async def test_a_turn_outlives_the_node_of_its_harness(cluster, blow):
    await cluster.serve_nodes(2)
    harness = await cluster.dial_in("keep_awake = false")  # The balancer begins with node 0.
    wire = await cluster.connect(cluster.admin_token, url=cluster.nodes[1].url)
    session = await wire.new_session(agentPreset="demo")
    asking, following = await session.prompts("run it", "hello")
    question = await session.question()
    cluster.nodes[0].process.send_signal(blow)
    await session.choose(question, "allow")
    assert (await session.ending(following))["state"] == "completed"
    assert (await session.reply_to(asking)).startswith("Allowed")
    await harness.shows("again")

    if blow == signal.SIGSTOP:
        cluster.nodes[0].process.send_signal(signal.SIGCONT)
        assert (await cluster.admin.on(session).run("awake"))["state"] == "completed"


async def test_the_harnesses_of_a_dead_node_go_offline(cluster):
    await cluster.serve_nodes(2)
    cluster.url = cluster.nodes[1].url
    await cluster.harness()
    session = await cluster.admin.new_session()
    await cluster.nodes[1].end(signal.SIGKILL)
    await session.prompt("anyone?")
    await session.until_waiting_for("harnessOffline")


async def test_a_node_has_a_harness_only_under_a_name_of_its_own(cluster, database):
    await cluster.serve_nodes(1)
    await cluster.token("alice")
    node = await cluster.start_node(1, "--harness-name", "box", "--new-admin-token")
    session = await cluster.admin.new_session(agentPreset="demo", harness="box")
    assert (await session.run("hello"))["reply"] == "You said: hello"
    for name, cause in (("box", "another node"), ("alice", "is a token's")):
        options = ("--data", cluster.root / "other", "--port", "0", "--database", database)
        refused = await cluster.run("serve", *options, "--harness-name", name)
        assert (refused.code, cause in refused.err) == (1, True)

    await node.end(signal.SIGKILL)
    await cluster.start_node(1, "--harness-name", "box")
    sent = await cluster.run(
        "send", "--agent", "demo", "--wait", "hi", TURNKEEPER_DATA=str(cluster.root / "node-1")
    )
    assert sent.out == "You said: hi\n"


async def test_a_node_goes_by_the_databases_clock(cluster):
    await cluster.serve_nodes(1)
    node = await cluster.start_node(1, launcher=(sys.executable, "-c", A_DAY_AHEAD))
    wire = await cluster.connect(cluster.admin_token, url=node.url)
    expires_at = datetime.fromisoformat((await wire.call("signin.create"))["expiresAt"])
    assert abs(expires_at.timestamp() - time.time()) < 3600


async def test_a_database_that_can_not_be_used_is_refused_untouched(cluster, postgres, database):
    async def refusal(url):
        refused = await cluster.run(
            "serve", "--data", cluster.data, "--port", "0", "--database", url
        )
        assert (refused.code, PASSWORD in refused.err) == (1, False)
        return refused.err

    assert "doesn't answer" in await refusal(database.replace(str(postgres.port), str(free_port())))
    assert "password" in await refusal(database.replace(PASSWORD, f"{PASSWORD}x"))
    assert "malformed" in await refusal(database.replace(str(postgres.port), PASSWORD))
    postgres.sql(database, "CREATE TABLE theirs ()")
    assert "aren't Turnkeeper's" in await refusal(database)
    postgres.sql(database, "CREATE TABLE turnkeeper_format AS SELECT 99 AS version")
    assert "newer release" in await refusal(database)


async def test_an_upgrade_migrates_once_and_not_under_older_nodes(cluster, postgres, database):
    async def start_the_next_release():
        async with store.direct_connection(database) as connection:
            await store.migrate(connection, [*bundled_migrations(), "CREATE TABLE added (id TEXT)"])

    await cluster.serve_nodes(1)
    with pytest.raises(StartupError, match="Stop them first"):
        await start_the_next_release()
    await cluster.nodes[0].end()
    connected = "SELECT pid FROM pg_stat_activity WHERE application_name LIKE 'turnkeeper %'"
    await eventually(lambda: not postgres.sql(database, connected))
    await asyncio.gather(*(start_the_next_release() for _ in range(4)))
    assert postgres.sql(database, "SELECT count(*) FROM added") == "0"

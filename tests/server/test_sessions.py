"""Making, finding, watching and deleting sessions."""

from tests.support.wire import permission, refused

SITE = {"id": "site", "permissions": {"allow": ["read"]}}


def states(watcher):
    return [each["params"] for each in watcher.received("session_state")]


async def test_a_session_is_bound_to_the_one_harness_that_fits(server, admin):
    await server.harness("a", agents=[{"id": "x"}, {"id": "y"}], workspaces=[SITE])
    await server.harness("b", agents=[{"id": "y"}, {"id": "z"}])
    for params, bound in [
        ({"agentPreset": "z"}, ("b", "z", "ask")),
        ({"agentPreset": "y", "harness": "b"}, ("b", "y", "ask")),
        ({"workspace": "site"}, ("a", "x", SITE["permissions"])),
        ({"workspace": "site", "permissions": "deny"}, ("a", "x", "deny")),
    ]:
        info = await admin.call("session.create", **params)
        assert (info["harness"], info["agentPreset"], info["permissions"]) == bound
    with refused("ambiguous", "a, b", harnesses=["a", "b"]):
        await admin.new_session(agentPreset="y")
    for params, mentions in [
        ({"agentPreset": "/bin/sh"}, "x, y, z"),
        ({"workspace": "/etc"}, "site"),
        ({"workspace": "site", "agentPreset": "z"}, "on the harness b"),
        ({"harness": "c"}, "'c'"),
    ]:
        with refused("not_found", mentions):
            await admin.new_session(**params)


async def test_work_never_falls_back_to_an_agent_that_must_be_named(server, admin):
    await server.harness(agents=[{"id": "demo", "onlyWhenNamed": True}])
    with refused("not_found", "no default agent"):
        await admin.new_session()
    assert (await admin.call("session.create", agentPreset="demo"))["agentPreset"] == "demo"


async def test_a_harness_says_who_may_start_work_on_it(server, admin):
    await server.harness(users=["alice"])
    await server.built_in_harness(users=["*"], agents=[{"id": "own"}])
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    assert [each["name"] for each in (await alice.call("options.get"))["harnesses"]] == ["bench"]
    assert (await alice.call("session.create"))["harness"] == "bench"
    assert await bob.call("options.get") == {"harnesses": [], "workspaces": [], "presets": []}
    admins_bot = await server.sign_in("helper", "bot", actsFor="admin")
    for caller, params in [(bob, {}), (alice, {"harness": "local"}), (admins_bot, {})]:
        with refused("forbidden", "`users`"):
            await caller.new_session(**params)
    await admin.call("token.revoke", name="bench")
    assert (await alice.call("options.get"))["harnesses"] == []


async def test_added_workspaces(server, admin, tmp_path):
    first, second = tmp_path.resolve() / "a/my site", tmp_path.resolve() / "b/my site"
    first.mkdir(parents=True)
    second.mkdir(parents=True)
    (tmp_path / "link").symlink_to(first)
    await server.built_in_harness()
    paths = (first, second, tmp_path / "link")
    added = [await admin.call("workspace.add", path=str(each)) for each in paths]
    assert [each["id"] for each in added] == ["my-site", "my-site-2", "my-site"]
    with refused("id_conflict"):
        await admin.call("workspace.add", path=str(tmp_path), id="my-site")
    with refused("invalid_params", "absolute"):
        await admin.call("workspace.add", path="relative")
    for not_a_folder in (tmp_path / "missing", server.data / "admin.token"):
        with refused("not_found", str(not_a_folder)):
            await admin.call("workspace.add", path=str(not_a_folder))

    await server.restart()
    built_in = await server.built_in_harness()
    await (await server.admin.new_session(workspace="my-site-2")).prompt("hi")
    assert (await built_in.take())["workspacePath"] == str(second)


async def test_reuse_gives_callers_that_race_one_session(server, admin):
    await server.harness(workspaces=[SITE])
    pending = [await admin.begin("session.create", workspace="site", reuse=True) for _ in range(5)]
    [shared] = {(await each)["agentSessionId"] for each in pending}
    assert (await admin.new_session(workspace="site", reuse=True)).id == shared
    assert (await admin.new_session(workspace="site", reuse=True, permissions="deny")).id != shared
    alice = await server.sign_in("alice")
    assert (await alice.new_session(workspace="site", reuse=True)).id != shared


async def test_the_list_is_paged_and_shows_only_what_the_caller_can_see(server, admin, harness):
    alice = await server.sign_in("alice")
    made = []
    for number in range(6):
        made.append(await (alice if number % 2 else admin).new_session(title=str(number)))
        server.clock.advance(ms=1)
    await made[2].call("session.grant", name="alice", level="view")

    async def listed(caller, **params):
        page = await caller.call("session.list", limit=2, **params)
        rest = await listed(caller, cursor=page["nextCursor"]) if "nextCursor" in page else []
        return [(each["title"], each["level"]) for each in page["sessions"]] + rest

    assert await listed(alice) == [("5", "owner"), ("3", "owner"), ("2", "view"), ("1", "owner")]
    assert await listed(admin) == [(title, "owner") for title in "543210"]
    assert await listed(harness) == [(title, "edit") for title in "543210"]
    assert await listed(alice, idPrefix=made[3].id[:9]) == [("3", "owner")]
    assert await listed(alice, idPrefix=made[4].id) == []
    with refused("invalid_params", "cursor"):
        await alice.call("session.list", cursor="'; --")


async def test_watchers_follow_the_sessions_that_they_can_see(server, session, harness):
    alice, bob = await server.sign_in("alice"), await server.sign_in("bob")
    for watcher in (alice, bob):
        await watcher.call("session.watch")
    await session.call("session.grant", name="alice", level="view")
    first, _ = await session.prompts("one", "two")
    await harness.begin("turn.ask", actionId=first, question=permission())
    await harness.finish(first, error="boom")
    await session.call("session.update", title="Night shift")
    await session.call("session.grant", name="alice", level="none")
    await session.prompt("unseen")
    await alice.settle()
    await bob.settle()

    *seen, gone = states(alice)
    seen = [each["session"] for each in seen]
    assert [each["queued"] for each in seen] == [0, 0, 1, 1, 1, 1]
    assert seen[3]["questions"][0]["title"] == "rm -rf build"
    assert (seen[-1]["title"], seen[-1]["level"]) == ("Night shift", "view")
    assert seen[-1]["waiting"]["reason"] == "turnFailed"
    assert seen[-1]["lastOutcome"]["error"] == "boom"
    assert (gone, states(bob)) == ({"agentSessionId": session.id}, [])


async def test_deleting_a_session_ends_everything_about_it(server, admin, session, harness):
    await admin.call("session.watch")
    await session.call("session.subscribe")
    action_id = await session.prompt("one")
    await harness.call("turn.update", actionId=action_id, seq=1, updates=[{}])
    waiting = await session.begin("action.wait", actionId=action_id)
    await session.call("session.delete")
    with refused("forbidden"):
        await waiting
    with refused("forbidden"):
        await session.snapshot()
    assert states(admin)[-1] == {"agentSessionId": session.id}
    assert (await admin.next("subscription_ended"))["params"] == {"agentSessionId": session.id}
    await server.until_empty("sessions", "session_readers", "actions", "log")

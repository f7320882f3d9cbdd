import asyncio

from tests.support.jobs import DISCARDED, LANDED, OFFER, do_every_job, edit
from tests.support.wire import new_id, texts


async def test_the_queue_over_http(admin, http, session, harness):
    base, chosen = f"/agent-sessions/{session.id}", new_id()
    await session.call("session.subscribe")
    assert (await http.get(f"{base}/queue")).json()["entries"] == []
    bodies = [{"prompt": "running"}, {"prompt": "a"}, {"prompt": "b", "actionId": chosen}]
    sent = [
        (await http.post(f"{base}/control", json={"type": "prompt"} | each)).json()
        for each in bodies
    ]
    assert [each["status"] for each in sent] == ["sent", "queued", "queued"]
    assert (await http.post(f"{base}/control", json={"type": "prompt"} | bodies[2])).json() == sent[
        2
    ]

    for response in (
        await http.put(f"{base}/queue/{chosen}", json={"prompt": "edited"}),
        await http.delete(f"{base}/queue/{sent[1]['actionId']}"),
        await http.post(f"{base}/queue/{chosen}/steer"),
        await http.post(f"{base}/queue/resume"),
    ):
        assert (response.status_code, response.content) == (204, b"")
    assert await harness.cancelled() == sent[0]["actionId"]
    response = await http.get(f"{base}/queue")
    await admin.settle()
    assert texts(response.json()) == ["edited"]
    assert any(frame.endswith(f'"params":{response.text}}}') for frame in admin.frames)


async def test_errors_have_their_statuses(server, http, session):
    base = f"/agent-sessions/{session.id}"
    running, waiting, *_ = await session.prompts(*map(str, range(50)))
    compact = (await session.control("compact"))["actionId"]
    stranger = {"authorization": f"Bearer {await server.token('alice')}"}
    for response, status, reason in [
        (await http.get(f"{base}/queue", headers=stranger), 403, "forbidden"),
        (await http.delete(f"{base}/queue/{running}"), 404, "not_queued"),
        (await http.put(f"{base}/queue/{compact}", json={"prompt": "x"}), 422, "not_editable"),
        (await http.put(f"{base}/queue/{waiting}", json={"prompt": " "}), 422, "empty_prompt"),
        (
            await http.put(f"{base}/queue/{waiting}", json={"prompt": "x", "expectedVersion": 9}),
            409,
            "version_conflict",
        ),
        (await http.put(f"{base}/queue/{waiting}", json={"prompt": "x" * 2**21}), 413, "too_large"),
        (
            await http.put(f"{base}/queue/{waiting}", json={"prompt": "x", "actionId": compact}),
            400,
            "invalid_params",
        ),
        (await http.post(f"{base}/control", json={"type": "compact"}), 422, "queue_full"),
    ]:
        assert (response.status_code, response.json()["error"]["data"]["reason"]) == (
            status,
            reason,
        )


async def test_changes_over_http(server, admin, http):
    harness = await server.harness(**OFFER)
    obliging = asyncio.create_task(do_every_job(harness))
    task = await admin.new_task(workspace="repo", isolation="worktree", check="x", maxGoalRounds=1)
    turn = await edit(harness, "a b")
    await task.ending()
    base = f"/agent-sessions/{turn['agentSessionId']}/changes"

    [run] = (await http.get("/api/queue/detail?key=task")).json()["task"]["executions"]
    assert (run["result"], run["landing"]["state"], run["review"]["paths"]) == (
        "review",
        "open",
        ["test_a.py"],
    )
    diff = await http.get(base, params={"actionId": turn["id"], "path": "a b"})
    assert diff.json() == {"files": [], "patch": ""}
    assert harness.received("diff.read")[0]["params"]["path"] == "a b"
    undone = await http.post(f"{base}/undo", json={"actionId": turn["id"]})
    again = await http.post(f"{base}/undo", json={"actionId": turn["id"]})
    assert (again.status_code, undone.json()["actionId"] in again.text) == (409, True)
    assert (await http.post(f"{base}/publish")).json() == {"output": ""}
    accept = {"requestId": "1", "action": {"kind": "accept", "key": "task"}}
    assert (await http.post("/api/queue/action", json=accept)).json() == {"ok": True}
    assert (await http.post(f"{base}/land")).json() == LANDED

    reply = {"requestId": "2", "action": {"kind": "reply", "key": "task", "prompt": "More."}}
    assert (await http.post("/api/queue/action", json=reply)).json() == {"ok": True}
    await edit(harness, "c")
    await task.ending()
    assert (await http.post(f"{base}/discard")).json() == DISCARDED
    obliging.cancel()

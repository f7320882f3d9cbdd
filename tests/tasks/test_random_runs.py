"""Random lives of a task and its session's jobs, among faults. In the end everything settles."""

import asyncio
from collections import Counter
from functools import partial
from random import Random

import pytest

from tests.support.jobs import DISCARDED, DONE, LANDED, MADE, OFFER, RIGGED, changed
from tests.support.wire import SessionOnWire, TaskOnWire, chunk, eventually, new_id

CONFLICT = {"exitCode": 1, "refused": {"reason": "conflict", "message": "no", "paths": ["a"]}}
IN_THE_WAY = {"exitCode": 1, "refused": {"reason": "invalid_state", "message": "no"}}
# The first of each is the answer when all is well.
ANSWERS = {
    "worktree": [MADE, MADE, MADE | {"exitCode": 1}],
    "check": [{}, {}, {"exitCode": 1}, {"secondCheck": RIGGED}],
    "commit": [{"totalChanges": changed("a")}, {"exitCode": 1}],
    "land": [{"landed": LANDED}, CONFLICT, IN_THE_WAY, {"totalChanges": changed()}],
    "undo": [{"changes": changed("a")}, CONFLICT],
    "publish": [{"commit": "p"}, {"exitCode": 1}],
    "discard": [{"discarded": DISCARDED}, IN_THE_WAY],
}


def is_a_round(turn):
    return not turn["prompt"].endswith("Mine.")


class Life:
    def __init__(self, server, seed):
        self.server, self.random, self.seen = server, Random(seed), Counter()
        self.instance, self.calls, self.turn_ids = new_id(), [], []
        self.turns, self.jobs = {}, {}
        # Half of the lives have a cap, which only rises.
        self.max_tokens = 500 if seed % 2 else None
        self.tokens, self.tokens_in_rounds = 0, Counter()

    async def connect(self):
        self.harness = await self.server.harness(
            **OFFER, instanceId=self.instance, turns=[*self.turns], jobs=[*self.jobs]
        )
        self.read = 0

    async def catch_up(self):
        """Take whatever the server has sent, and check that a folder has one user at a time."""
        await self.harness.barrier()
        await self.harness.settle()
        messages, self.read = self.harness.inbox[self.read :], len(self.harness.inbox)
        # After a reconnect, a cancel may come just behind what replaces its job.
        for message in sorted(messages, key=lambda each: each["method"] != "job.cancel"):
            params = message["params"]
            if message["method"] == "repository.check":
                await self.harness.send(id=message["id"], result={})
            elif message["method"] == "job.cancel":
                self.jobs.get(params["jobId"], {})["cancelled"] = True
            elif message["method"] == "job.start":
                self.check_it_is_free(params, but_for=message["id"])
                self.jobs[message["id"]] = params | {"cancelled": params.get("settleOnly")}
                self.seen[params["kind"]] += 1
            elif message["method"] == "turn.start":
                self.check_it_is_free(params)
                if self.max_tokens and is_a_round(params):
                    assert self.tokens_in_rounds[params["agentSessionId"]] < self.max_tokens
                self.turns[message["id"]] = params
                await self.harness.send(id=message["id"], result={})

    def check_it_is_free(self, params, but_for=None):
        at_work = [job for id, job in self.jobs.items() if id != but_for and not job["cancelled"]]
        assert params["agentSessionId"] not in [job["agentSessionId"] for job in at_work]

    async def work(self, is_well=False):
        for action_id, turn in [*self.turns.items()]:
            del self.turns[action_id]
            self.turn_ids.append(action_id)
            so_far, tokens = self.use_tokens(turn)
            update = {"seq": 1, "updates": [chunk(DONE)], "tokens": so_far}
            await self.harness.call("turn.update", actionId=action_id, **update)
            finish = partial(self.harness.finish, action_id, tokens=tokens)
            if not is_well and self.random.random() < 0.1:
                await finish(stopReason="usage_limit", error="limit")
                continue
            changes = changed(*self.random.choice([["a"], ["a"], []]))
            await finish(stopReason="end_turn", changes=changes)
        for job_id, job in [*self.jobs.items()]:
            del self.jobs[job_id]
            answer = (
                ANSWERS[job["kind"]][0] if is_well else self.random.choice(ANSWERS[job["kind"]])
            )
            await self.harness.send(id=job_id, result={"exitCode": 0} | answer)

    def use_tokens(self, turn):
        """Its count midway and at its end. The server may have given up on one that is late."""
        if turn.get("is_late"):
            return None, None
        so_far, tokens = sorted(self.random.choices([50, 100, 300], k=2))
        self.tokens += tokens
        self.tokens_in_rounds[turn["agentSessionId"]] += tokens * is_a_round(turn)
        return so_far, tokens

    async def act(self):
        admin, choose = self.server.admin, self.random.choice
        session = SessionOnWire(admin, (await TaskOnWire(admin, "k").get())["sessionId"])
        method, params = choose(
            [
                *[("task.reply", {"prompt": "More."})] * 3,
                ("task.accept", {}),
                ("queue.resume", {}),
                ("task.stop", {}),
                ("task.resume", {}),
                ("task.update", {"land": choose(["auto", "manual"])}),
                ("session.control", {"type": "prompt", "prompt": "Mine."}),
                ("session.control", {"type": "stop", "then": "continue"}),
                *[("changes.undo", {"actionId": choose(self.turn_ids[-2:] or ["none"])})] * 2,
                *((f"changes.{verb}", {}) for verb in ("land", "publish", "discard")),
            ]
        )
        if method.startswith("task."):
            self.calls.append(await admin.begin(method, key="k", **params))
        else:
            self.calls.append(await session.begin(method, **params))
        await admin.settle()

    async def raise_the_cap(self):
        if self.max_tokens:
            self.max_tokens += 300
            raising = self.server.admin.begin("task.update", key="k", maxTokens=self.max_tokens)
            self.calls.append(await raising)

    async def have_a_fault(self):
        fault = self.random.choice(["drop", "crash", "restart", "time"])
        if fault == "time":
            self.server.clock.advance(minutes=self.random.choice([1, 100]))
            self.turns = {id: turn | {"is_late": True} for id, turn in self.turns.items()}
            return
        await self.harness.close()
        if fault == "crash":
            self.instance, self.turns, self.jobs = new_id(), {}, {}
        if fault == "restart":
            await self.server.restart()
            self.calls = []
        await self.connect()

    async def has_settled(self):
        await self.catch_up()
        await self.work(is_well=True)
        task = await TaskOnWire(self.server.admin, "k").get()
        session = SessionOnWire(self.server.admin, task["sessionId"])
        await session.call("queue.resume")
        self.server.clock.advance(seconds=1)
        info, run = await session.call("session.get"), task["executions"][-1]
        is_busy = info["queued"] or info.keys() & {"job", "runningActionId"}
        if task["status"] in ("pending", "running") or is_busy or "rechecking" in run:
            return False
        # A reply may fail before it has a worktree of its own.
        has_none = run["result"] == "failed" and "landing" not in run
        return has_none or run.get("landing") == info.get("landing")


async def live(server, seed):
    life = Life(server, seed)
    await life.connect()
    terms = {"workspace": "repo", "isolation": "worktree", "check": "test", "land": "auto"}
    terms["maxTokens"] = life.max_tokens
    creating = await server.admin.begin("task.create", key="k", content="Go.", **terms)
    await life.harness.next("repository.check")
    await life.catch_up()
    await creating
    for _ in range(120):
        await life.catch_up()
        steps = [life.work, life.act, life.raise_the_cap, life.have_a_fault]
        await life.random.choices(steps, [10, 7, 1, 1])[0]()

    await eventually(life.has_settled)
    replies = await asyncio.wait_for(asyncio.gather(*(each.reply for each in life.calls)), 10)
    assert "internal_error" not in {
        each.get("error", {}).get("data", {}).get("reason") for each in replies
    }
    assert (await server.admin.call("usage.get"))["total"]["tokens"] == life.tokens
    # The run has given up its slot.
    await server.admin.call("config.set", maxConcurrent=1)
    server.clock.advance(minutes=1)
    await (await server.admin.new_task("next")).session()
    assert len(life.seen) >= 3, life.seen


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(each, marks=pytest.mark.heavy) for each in range(2, 30))]
)
async def test_everything_settles(server, seed):
    await live(server, seed)

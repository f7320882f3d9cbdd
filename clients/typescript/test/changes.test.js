import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { newId, SessionListStore } from "turnkeeper-client";
import { WebSocket } from "ws";
import { connect, follow, relay, until, url } from "./support.js";

const changes = {
  files: [{ path: "a", status: "modified", additions: 1, deletions: 0 }],
  totalFiles: 1,
  additions: 1,
  deletions: 0,
};
const RESULTS = {
  worktree: { folder: "/trees/one", worktree: { branch: "work", base: "b0", target: "main" } },
  undo: { changes },
  land: { landed: { commit: "c1", into: "dev" } },
  publish: { output: "pull/7", commit: "p1" },
  discard: { discarded: { commit: "d1", restore: "git", keptUntil: "2027-02-01T00:00:00.000Z" } },
};

/** A session in a worktree, on a harness whose every turn changes a file. */
async function isolatedSession(t, client) {
  const name = newId();
  const { token } = await client.call("token.create", { name, role: "harness" });
  const socket = new WebSocket(url, { headers: { authorization: `Bearer ${token}` } });
  t.after(() => socket.terminate());
  const send = (message) => socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  const call = (method, params) => send({ id: newId(), method, params });
  const harness = { jobs: [], beforeAnswering: () => {} };
  socket.on("message", async (data) => {
    const { id, method, params } = JSON.parse(data);
    if (method === "repository.check") send({ id, result: {} });
    if (method === "diff.read") send({ id, result: { files: [], patch: params.path } });
    if (method === "job.start") {
      harness.jobs.push(params.kind);
      await harness.beforeAnswering();
      send({ id, result: { exitCode: 0, ...RESULTS[params.kind] } });
    }
    if (method !== "turn.start") return;
    send({ id, result: {} });
    const said = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "Done." } };
    call("turn.update", { actionId: id, seq: 1, updates: [said] });
    call("turn.finish", { actionId: id, stopReason: "end_turn", changes, totalChanges: changes });
  });
  await once(socket, "open");
  const offer = { agents: [{ id: "editor" }], workspaces: [{ id: "repo", canPublish: true }] };
  const can = ["worktree", "changes", "land"];
  call("harness.register", { instanceId: name, capacity: 1, can, ...offer });
  await once(socket, "message");
  const place = { harness: name, workspace: "repo", isolation: "worktree" };
  const session = client.session((await client.call("session.create", place)).agentSessionId);
  follow(t, session);
  return { session, harness };
}

async function edited(session) {
  const id = session.send("Edit.");
  await until(session, ({ items }) => items.some((each) => each.actionId === id && each.changes));
  return id;
}

test("through an undo and a redo, the items equal the server's messages", async (t) => {
  const { session } = await isolatedSession(t, connect(t));
  const [first] = [await edited(session), await edited(session)];
  const untouched = session.getSnapshot().items[1];
  const agree = async (undoneBy) => {
    const { items } = await until(session, (view) => view.items[0].undoneBy === undoneBy);
    const { messages } = await session.call("session.messages", {});
    const replies = messages.filter(({ role }) => role === "agent");
    assert.deepEqual(
      items.map(({ reply }) => reply),
      replies,
    );
    assert.deepEqual([items[0].changes, replies[0].undoneBy], [changes, undoneBy]);
    assert.equal(items[1], untouched);
  };
  const undo = await session.undo(first);
  await agree(undo);
  await session.undo(undo);
  await agree(undefined);
  assert.equal((await session.diff({ actionId: first, path: "a" })).patch, "a");
});

test("a landing happens once although the connection drops during it", async (t) => {
  const line = await relay(t);
  const client = connect(t, line);
  const open = new SessionListStore(client, { landing: "open" });
  follow(t, open);
  const { session, harness } = await isolatedSession(t, client);
  const isOpen = ({ sessions }) =>
    sessions.some((each) => each.agentSessionId === session.agentSessionId);
  await edited(session);
  await until(open, isOpen);

  harness.beforeAnswering = async () => {
    line.cut();
    await until(client.connection, ({ status }) => status !== "online");
    await until(client.connection, ({ status }) => status === "online");
  };
  assert.deepEqual(await session.land({ into: "dev" }), RESULTS.land.landed);
  const [first, again] = line.sent.filter(({ method }) => method === "changes.land");
  assert.deepEqual([again, harness.jobs], [first, ["worktree", "land"]]);
  await until(open, (view) => !isOpen(view));
});

test("publishing and discarding resolve to what the harness said", async (t) => {
  const { session } = await isolatedSession(t, connect(t));
  await edited(session);
  assert.deepEqual(await session.publish(), { output: "pull/7" });
  assert.deepEqual(await session.discard(), RESULTS.discard.discarded);
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { Transcript } from "turnkeeper-client";
import { connect, follow, newSession, relay, until } from "./support.js";

const waitsFor = (reason) => (view) => view.queue?.waiting?.reason === reason;
const holdsSent = (line) => line.sent.filter(({ method }) => method === "queue.hold").length;

test("wait follows a prompt through a usage limit, and the fold equals the server's", async (t) => {
  const session = await newSession(connect(t));
  follow(t, session);
  await until(session, ({ status }) => status === "live");
  const first = session.send("limit 1");
  const last = await session.wait(first);
  assert.deepEqual([last.state, last.continues], ["completed", first]);

  const { items } = await until(session, (view) => view.items[1]?.phase === "message");
  assert.deepEqual([items[0].continuedBy, items[1].continues], [last.actionId, first]);
  const transcript = new Transcript();
  for (const entry of (await session.call("session.log", {})).entries) transcript.apply(entry);
  assert.deepEqual(transcript.messages, (await session.call("session.messages", {})).messages);
});

test("a hold is renewed each minute and after a reconnect, until it is released", async (t) => {
  const line = await relay(t);
  const session = await newSession(connect(t, line));
  follow(t, session);
  await session.call("queue.pause", {});
  const { actionId } = await session.call("session.control", { type: "prompt", prompt: "hi" });
  t.mock.timers.enable({ apis: ["setInterval"] });
  const holdsAfterAMinute = async () => {
    t.mock.timers.tick(60_000);
    await session.refresh();
    return holdsSent(line);
  };
  assert.equal(await session.hold(actionId), true);
  assert.equal(await holdsAfterAMinute(), 2);

  line.cut();
  while (holdsSent(line) < 3) await session.refresh();
  await session.call("queue.resume", {});
  await until(session, waitsFor("editing"));
  await session.release(actionId);
  assert.equal((await session.wait(actionId)).state, "completed");
  assert.equal(await holdsAfterAMinute(), 3);

  assert.equal(await session.hold(actionId), false);
  assert.equal(await holdsAfterAMinute(), 4);
});

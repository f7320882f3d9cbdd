// What the docs of a release have shown must go on working.
import assert from "node:assert/strict";
import { test } from "node:test";
import { SessionListStore, Transcript, TurnkeeperError } from "turnkeeper-client";
import { connect, follow, newSession, until } from "./support.js";

test("every documented member is there", async (t) => {
  const client = connect(t, { silenceMs: 20_000 });
  const session = await newSession(client);
  const list = new SessionListStore(client);
  const methods = [
    [client, "call on whenOnline session wake close"],
    [client.connection, "subscribe getSnapshot"],
    [list, "subscribe getSnapshot"],
    [session, "subscribe getSnapshot send dismiss remove putBack inject upload download excerpt"],
    [session, "call loadOlder refresh reopen diff undo land publish discard wait hold release"],
  ];
  for (const [owner, names] of methods) {
    for (const name of names.split(" ")) assert.equal(typeof owner[name], "function", name);
  }
  follow(t, session);
  const view = await until(session, ({ status }) => status === "live");
  assert.deepEqual([view.items, view.queue.entries, view.hasOlder], [[], [], false]);
  assert.deepEqual(new Transcript().messages, []);
  const error = await client.call("task.get", { key: "none" }).catch((thrown) => thrown);
  assert.ok(error instanceof TurnkeeperError);
  assert.deepEqual([error.reason, error.data.reason], ["not_found", "not_found"]);
});

test("hasUnsentPrompts holds until a prompt is accepted, or refused and dismissed", async (t) => {
  const client = connect(t);
  const session = await newSession(client);
  follow(t, session);
  assert.equal(client.hasUnsentPrompts, false);

  const direct = session.call("session.control", { type: "prompt", prompt: "by call" });
  assert.equal(client.hasUnsentPrompts, true);
  await direct;
  assert.equal(client.hasUnsentPrompts, false);

  const empty = session.send(" ");
  assert.equal(client.hasUnsentPrompts, true);
  await until(session, ({ items }) => items.at(-1).phase === "refused");
  assert.equal(client.hasUnsentPrompts, true);
  session.dismiss(empty);
  assert.equal(client.hasUnsentPrompts, false);
});

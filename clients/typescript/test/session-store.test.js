import assert from "node:assert/strict";
import { test } from "node:test";
import { SessionListStore } from "turnkeeper-client";
import { connect, follow, newSession, relay, until } from "./support.js";

const isLive = ({ status }) => status === "live";
const phases = ({ items }) => items.map(({ phase }) => phase).join();
const withoutRepeats = (list) => list.filter((each, index) => each !== list[index - 1]);

test("a prompt shows at once, and is promoted in place", async (t) => {
  const session = await newSession(connect(t));
  const views = follow(t, session);
  await session.call("queue.pause", {});
  await until(session, isLive);
  const first = views.length;
  const actionId = session.send("hello");
  assert.equal(phases(session.getSnapshot()), "pending");
  assert.equal(session.getSnapshot(), session.getSnapshot());
  await until(session, (view) => phases(view) === "queued");
  await session.call("queue.resume", {});
  const { items } = await until(session, (view) => phases(view) === "message");

  const seen = views.slice(first);
  assert.deepEqual(withoutRepeats(seen.map(phases)), ["pending", "queued", "running", "message"]);
  assert.ok(seen.every((view) => view.items[0].actionId === actionId));
  assert.equal(items[0].reply.text, "You said: hello");
});

test("a late queue.get never overwrites a newer snapshot", async (t) => {
  const line = await relay(t);
  const session = await newSession(connect(t, line));
  follow(t, session);
  await session.call("queue.pause", {});
  await until(session, isLive);
  const held = new Promise((hold) => {
    line.intercept = ({ result }, deliver) => result?.entries && (hold(deliver) ?? true);
  });
  const refreshed = session.refresh();
  const deliver = await held;
  session.send("newer");
  await until(session, ({ queue }) => queue.entries.length === 1);
  deliver();
  await refreshed;
  assert.equal(session.getSnapshot().queue.entries.length, 1);
  assert.equal(phases(session.getSnapshot()), "queued");
});

test("through many cuts it resumes from its cursor, and ends with the server's messages", async (t) => {
  const line = await relay(t);
  const session = await newSession(connect(t, line));
  const views = follow(t, session);
  await until(session, isLive);
  let frames = 0;
  line.intercept = () => ++frames % 9 === 0 && (line.cut() ?? true);
  const texts = Array.from({ length: 12 }, (_, number) => `prompt number ${number} of many`);
  const ids = texts.map((text) => session.send(text));
  const { items } = await until(
    session,
    (view) => phases(view) === ids.map(() => "message").join(),
  );

  const { messages } = await session.call("session.messages", {});
  assert.deepEqual(
    items.map(({ prompt }) => prompt),
    texts,
  );
  assert.deepEqual(
    items.map(({ reply }) => reply),
    messages.filter(({ role }) => role === "agent"),
  );
  for (const view of views) {
    assert.deepEqual(
      view.items.map(({ actionId }) => actionId),
      ids.slice(0, view.items.length),
    );
  }
  const cursors = line.sent.filter(({ method }) => method === "session.subscribe");
  assert.ok(cursors.at(-1).params.afterSeq > 0);
});

test("a refused prompt stays until it is dismissed, and removing a started one is no error", async (t) => {
  const session = await newSession(connect(t));
  follow(t, session);
  const [blank, started] = [session.send(" "), session.send("hello")];
  const { items } = await until(session, (view) => phases(view) === "message,refused");
  assert.match(items[1].error, /blank/);
  assert.equal(await session.remove(started), false);
  session.dismiss(blank);
  assert.equal(phases(session.getSnapshot()), "message");
});

test("the list and the store hear that a session is gone", async (t) => {
  const client = connect(t);
  const list = new SessionListStore(client);
  follow(t, list);
  const session = await newSession(client);
  follow(t, session);
  const isListed = ({ sessions }) =>
    sessions.some((each) => each.agentSessionId === session.agentSessionId);
  await Promise.all([until(list, isListed), until(session, isLive)]);
  await session.call("session.delete", {});
  await until(list, (view) => !isListed(view));
  assert.equal(
    (await until(session, ({ status }) => status === "ended")).error.reason,
    "forbidden",
  );
});

test("a removed prompt is put back ahead of those that were behind it", async (t) => {
  const session = await newSession(connect(t));
  follow(t, session);
  await session.call("queue.pause", {});
  const [, b, c, d] = ["a", "b", "c", "d"].map((text) => session.send(text));
  const { items } = await until(session, ({ queue }) => queue?.entries.length === 4);
  await Promise.all([session.remove(b), session.remove(c)]);
  await session.putBack([items[1]], [c, d]);
  const { entries } = await session.call("queue.get", {});
  assert.equal(entries.map(({ prompt }) => prompt).join(), "a,b,d");
});

test("the client knows which prompts and files the server doesn't have yet", async (t) => {
  const client = connect(t);
  const session = await newSession(client);
  const unsent = () => [
    ...client.unsent.prompts.map(({ prompt }) => prompt),
    ...client.unsent.files,
  ];
  follow(t, session);
  session.send("hello");
  session.send(" ");
  const uploaded = session.upload(new Blob(["x"]), "x.txt");
  assert.deepEqual(unsent(), ["hello", " ", "x.txt"]);
  await Promise.all([uploaded, until(session, (view) => phases(view) === "message,refused")]);
  assert.deepEqual(unsent(), [" "]);
});

test("a store that was refused is reopened once the session is shared", async (t) => {
  const admin = connect(t);
  const guest = connect(t, await admin.call("token.create", { name: "guest", role: "user" }));
  const session = await newSession(admin);
  const theirs = guest.session(session.agentSessionId);
  follow(t, theirs);
  await until(theirs, ({ status }) => status === "ended");
  await session.call("session.grant", { name: "guest", level: "view" });
  theirs.reopen();
  assert.equal((await until(theirs, isLive)).error, undefined);
});

import { TurnkeeperError, unlessGone } from "./errors.js";
import { fromBase64, toBase64 } from "./files.js";
import { type Excerpt, excerptAround } from "./history.js";
import { Holds } from "./holds.js";
import { newId } from "./ids.js";
import { type Item, itemOfEntry } from "./item-list.js";
import { Observable } from "./observable.js";
import type {
  Accepted,
  ActionInfo,
  Attachment,
  Diff,
  Discarded,
  Injected,
  Landed,
  Methods,
  Published,
  Snapshot,
} from "./protocol.js";
import type { Params, Result, Rpc } from "./rpc.js";
import { SessionFeed } from "./session-feed.js";

export interface SessionView {
  /** `ended` lasts until `reopen`, and `error` says why. */
  status: "loading" | "live" | "ended";
  error?: TurnkeeperError;
  /** Past turns, the running one, the queue, and last what the server doesn't have. */
  items: readonly Item[];
  /** The newest snapshot, for its `waiting` and its `running.questions`. */
  queue?: Snapshot;
  /** False once `loadOlder` has found the beginning. */
  hasOlder: boolean;
}

type SessionMethod = {
  [M in keyof Methods]: Params<M> extends { agentSessionId: string } ? M : never;
}[keyof Methods];
type WithoutSession<P> = P extends unknown ? Omit<P, "agentSessionId"> : never;

const HINT_EVERY_MS = 10_000;

interface Outgoing {
  item: Item;
  /** The revision of the first snapshot that shows it, once it is acknowledged. */
  revision?: number;
}

/** One session as a view shows it. Get it from `client.session(id)`. */
export class SessionStore extends Observable<SessionView> {
  readonly agentSessionId: string;
  readonly #client: Rpc;
  readonly #holds: Holds;
  readonly #outgoing = new Map<string, Outgoing>();
  readonly #uploads = new Set<{ name: string }>();
  /** The new id of each item that was put back, by its old one. */
  readonly #putBackAs = new Map<string, string>();
  #feed: SessionFeed | undefined;
  #lastSent: Promise<unknown> = Promise.resolve();
  #hintedAt = -Infinity;

  constructor(client: Rpc, agentSessionId: string) {
    super();
    this.#client = client;
    this.agentSessionId = agentSessionId;
    this.#holds = new Holds(client, agentSessionId);
  }

  get unsentPrompts(): Item[] {
    return [...this.#outgoing.values()]
      .filter(({ revision }) => revision === undefined)
      .map(({ item }) => item);
  }

  /** The names of the files that are on their way. */
  get unsentFiles(): string[] {
    return Array.from(this.#uploads, ({ name }) => name);
  }

  /** Any call about this session, such as `call("queue.steer", { actionId })`. */
  call<M extends SessionMethod>(method: M, params: WithoutSession<Params<M>>): Promise<Result<M>> {
    const { agentSessionId } = this;
    return this.#client.call(method, { ...params, agentSessionId });
  }

  /** Call it on each keystroke of a prompt, so that the agent may start meanwhile. */
  prepare(): void {
    const isOnline = this.#client.connection.getSnapshot().status === "online";
    if (!isOnline || performance.now() - this.#hintedAt < HINT_EVERY_MS) return;
    this.#hintedAt = performance.now();
    // Whatever is wrong, the prompt itself will report it.
    this.call("session.prepare", {}).catch(() => undefined);
  }

  /** Shows the prompt at once, and returns its action id. A refused one stays until dismissed. */
  send(prompt: string, attachments: Attachment[] = []): string {
    const actionId = newId();
    const principal = this.#client.connection.getSnapshot().welcome?.principal;
    const actorUserId = principal?.role === "bot" ? principal.actsFor : principal?.name;
    const entry = { actionId, prompt, attachments, actorUserId, kind: "prompt" } as const;
    const item = itemOfEntry({ ...entry, createdAt: new Date().toISOString() }, "pending");
    const outgoing: Outgoing = { item };
    this.#outgoing.set(actionId, outgoing);

    const params = { agentSessionId: this.agentSessionId, prompt, attachments };
    const following = this.#feed?.itemList;
    const accept = ({ revision }: Accepted) => {
      outgoing.revision = revision;
      // Only a log that was followed from before the send is sure to say where it went.
      following?.takeAccepted(item);
    };
    // One at a time, or a prompt that has to be tried again would fall behind the next.
    this.#lastSent = this.#lastSent
      .then(() => this.#client.call("session.control", { ...params, type: "prompt" }, actionId))
      .then(
        accept,
        ({ message }: Error) => (outgoing.item = { ...item, phase: "refused", error: message }),
      )
      .then(() => this.changed());
    this.changed();
    return actionId;
  }

  /** The action once it has ended. A turn that a usage limit cuts off gives way to its continuation. */
  async wait(actionId: string): Promise<ActionInfo> {
    await this.#lastSent;
    const action = await this.call("action.wait", { actionId });
    return action.continuedBy ? this.wait(action.continuedBy) : action;
  }

  /** Keeps a waiting entry from being sent until `release`. It is false if the entry has gone. */
  hold(actionId: string): Promise<boolean> {
    return this.#holds.hold(actionId);
  }

  release(actionId: string): Promise<void> {
    return this.#holds.release(actionId);
  }

  dismiss(actionId: string): void {
    if (this.#outgoing.get(actionId)?.item.phase !== "refused") return;
    this.#outgoing.delete(actionId);
    this.changed();
  }

  /** Resolves to false if the entry had already started or gone, which is no error. */
  remove(actionId: string): Promise<boolean> {
    return unlessGone(this.call("queue.remove", { actionId }));
  }

  /** Queues removed items again, ahead of the first of `followers` that still waits. */
  async putBack(items: readonly Item[], followers: readonly string[]): Promise<void> {
    const ids: string[] = [];
    for (const { actionId, kind, prompt, attachments } of items) {
      if (kind === "prompt") {
        ids.push(this.send(prompt, [...attachments]));
      } else {
        await this.#lastSent;
        ids.push((await this.call("session.control", { type: "compact" })).actionId);
      }
      this.#putBackAs.set(actionId, ids.at(-1)!);
    }
    await this.#lastSent;
    const waiting = (await this.call("queue.get", {})).entries.map(({ actionId }) => actionId);
    const beforeActionId = followers
      .map((id) => this.#latestId(id))
      .find((id) => waiting.includes(id));
    if (!beforeActionId) return;
    for (const actionId of ids.filter((id) => waiting.includes(id))) {
      await unlessGone(this.call("queue.move", { actionId, beforeActionId }));
    }
  }

  /** Hands a waiting prompt to the running turn, where the snapshot says `canInject`. */
  inject(actionId: string): Promise<Injected> {
    return this.call("queue.inject", { actionId });
  }

  /** What one turn or undo changed, or without an `actionId` the whole session. */
  diff(which: WithoutSession<Params<"changes.get">> = {}): Promise<Diff> {
    return this.call("changes.get", which);
  }

  /** Takes back one turn, and resolves to the undo's action id. Undo that to redo. */
  async undo(actionId: string): Promise<string> {
    return (await this.call("changes.undo", { actionId })).actionId;
  }

  /** Merges the worktree's work, by default into the branch that it started from. */
  land(how: WithoutSession<Params<"changes.land">> = {}): Promise<Landed> {
    return this.call("changes.land", how);
  }

  /** Runs the workspace's `publish` command in the worktree. */
  publish(): Promise<Published> {
    return this.call("changes.publish", {});
  }

  /** Removes the worktree and its branch. The result says how to get the work back. */
  discard(): Promise<Discarded> {
    return this.call("changes.discard", {});
  }

  /** Stores a file with the session, and gives the attachment for `send`. */
  async upload(file: Blob, name: string): Promise<Attachment> {
    const limit = this.#client.connection.getSnapshot().welcome?.limits.fileBytes ?? Infinity;
    if (file.size > limit) {
      throw new TurnkeeperError(
        "too_large",
        `the file ${name} is over the limit of ${limit / 2 ** 20} MiB`,
        { limit },
      );
    }
    const upload = { name };
    this.#uploads.add(upload);
    try {
      const data = toBase64(new Uint8Array(await file.arrayBuffer()));
      return await this.call("attachment.upload", { name, data, mimeType: file.type || undefined });
    } finally {
      this.#uploads.delete(upload);
    }
  }

  /** Untyped on purpose: opened as its own type, a file could run as a page of your origin. */
  async download({ uri }: Attachment): Promise<Blob> {
    const { data } = await this.call("attachment.get", { uri });
    return new Blob([fromBase64(data)], { type: "application/octet-stream" });
  }

  /** Asks for the snapshot. An answer that a newer one has overtaken is ignored. */
  async refresh(): Promise<void> {
    const feed = this.#feed?.itemList && this.#feed;
    feed?.takeSnapshot(await this.call("queue.get", {}));
  }

  async loadOlder(): Promise<void> {
    await this.#feed?.loadOlder();
  }

  /** The turns around a log entry, such as a search's match. It leaves `items` as they are. */
  excerpt(seq: number): Promise<Excerpt> {
    return excerptAround((range) => this.call("session.messages", range), seq);
  }

  /** Follows the session afresh if that has ended, as when it is shared again. */
  reopen(): void {
    if (!this.#feed?.error) return;
    this.stop();
    this.start();
  }

  #latestId(actionId: string): string {
    const next = this.#putBackAs.get(actionId);
    return next ? this.#latestId(next) : actionId;
  }

  protected override start(): void {
    this.#feed = new SessionFeed(this.#client, this.agentSessionId, () => this.changed());
  }

  protected override stop(): void {
    this.#feed?.end();
    this.#feed = undefined;
    this.changed();
  }

  protected view(): SessionView {
    const { itemList, error, hasOlder = false } = this.#feed ?? {};
    const queue = itemList?.snapshot;
    for (const [id, { revision = Infinity }] of this.#outgoing) {
      if (itemList?.knows(id) || revision <= (queue?.revision ?? -1)) this.#outgoing.delete(id);
    }
    const unsent = Array.from(this.#outgoing.values(), ({ item }) => item);
    const status = error ? "ended" : queue ? "live" : "loading";
    return { status, error, items: [...(itemList?.items ?? []), ...unsent], queue, hasOlder };
  }
}

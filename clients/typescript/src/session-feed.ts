import { TurnkeeperError } from "./errors.js";
import { pageBefore, type ReadMessages } from "./history.js";
import { ItemList } from "./item-list.js";
import type { MessagePage, Snapshot } from "./protocol.js";
import type { Rpc } from "./rpc.js";
import { type LogEntry, Transcript } from "./transcript.js";

const PAGE_LENGTH = 100;

/** Follows one session: its newest messages, then every log entry once and in order. */
export class SessionFeed {
  itemList: ItemList | undefined;
  hasOlder = false;
  error: TurnkeeperError | undefined;
  readonly #client: Rpc;
  readonly #session: { agentSessionId: string };
  readonly #onChange: () => void;
  #listeners: (() => void)[] = [];
  #ended = false;
  #cursor = 0;
  #unapplied: LogEntry[] = [];
  #lookingUp = false;
  #loadingOlder: Promise<void> | undefined;

  constructor(client: Rpc, agentSessionId: string, onChange: () => void) {
    this.#client = client;
    this.#session = { agentSessionId };
    this.#onChange = onChange;
    this.#run(this.#load());
  }

  end(): void {
    this.#ended = true;
    this.#stopListening();
    this.#client.call("session.unsubscribe", this.#session).catch(() => {});
  }

  takeSnapshot(snapshot: Snapshot): void {
    if (this.itemList?.takeSnapshot(snapshot)) this.#onChange();
  }

  loadOlder(): Promise<void> {
    return (this.#loadingOlder ??= this.#prependPage().finally(() => {
      this.#loadingOlder = undefined;
    }));
  }

  async #load(): Promise<void> {
    const { messages, throughSeq } = await this.#page();
    if (this.#ended) return;
    this.itemList = new ItemList(new Transcript(messages));
    this.hasOlder = messages.length > 0;
    this.#cursor = throughSeq;
    this.#unapplied = [];
    const isOurs = ({ agentSessionId }: { agentSessionId: string }) =>
      agentSessionId === this.#session.agentSessionId;
    this.#listeners = [
      this.#client.on(
        "agent_session_queue",
        (params) => isOurs(params) && this.takeSnapshot(params),
      ),
      this.#client.on(
        "agent_session_log",
        (params) => isOurs(params) && this.#takeLog(params.entries),
      ),
      this.#client.on("subscription_ended", (params) => {
        const why = "the session was deleted, or is no longer shared with you";
        if (isOurs(params)) this.#fail(new TurnkeeperError("forbidden", why));
      }),
      this.#client.whenOnline(() => this.#run(this.#subscribe())),
    ];
    this.#onChange();
  }

  async #subscribe(): Promise<void> {
    const { itemList } = this;
    try {
      await this.#client.call("session.subscribe", { ...this.#session, afterSeq: this.#cursor });
    } catch (error) {
      if ((error as TurnkeeperError).reason !== "bad_cursor") throw error;
      if (this.#ended || itemList !== this.itemList || this.#listeners.length === 0) return;
      // The server went back to a backup, so what we hold is no longer its past.
      this.#stopListening();
      await this.#load();
    }
  }

  #page(beforeSeq?: number): Promise<MessagePage> {
    const read: ReadMessages = (range) =>
      this.#client.call("session.messages", { ...this.#session, ...range });
    return pageBefore(read, beforeSeq, PAGE_LENGTH);
  }

  async #prependPage(): Promise<void> {
    const { itemList } = this;
    const oldest = itemList?.transcript.turns[0];
    if (!oldest || !this.hasOlder) return;
    const { messages } = await this.#page(oldest.prompt.seq);
    if (itemList !== this.itemList) return;
    itemList.transcript.prepend(messages);
    this.hasOlder = messages.length > 0;
    this.#onChange();
  }

  #takeLog(entries: LogEntry[]): void {
    for (const entry of entries) {
      // Any other was had before, or belongs to an earlier subscription and will come again.
      if (entry.seq !== this.#cursor + 1) continue;
      this.#cursor = entry.seq;
      this.#unapplied.push(entry);
    }
    this.#applyLog();
  }

  #applyLog(): void {
    const { itemList } = this;
    if (!itemList || this.#lookingUp) return;
    let applied = 0;
    for (const entry of this.#unapplied) {
      const id = entry.requestId ?? "";
      const begins = entry.kind === "started" || entry.kind === "injected";
      if (begins && !itemList.transcript.contentOf(id)) {
        this.#run(this.#lookUp(itemList, id));
        break;
      }
      itemList.takeEntry(entry);
      applied++;
    }
    this.#unapplied.splice(0, applied);
    this.#onChange();
  }

  /** For a prompt that was queued before our page, and over before our first snapshot. */
  async #lookUp({ transcript }: ItemList, actionId: string): Promise<void> {
    this.#lookingUp = true;
    const action = await this.#client.call("action.get", { ...this.#session, actionId });
    const kind = action.kind === "compact" ? "compact" : "prompt";
    transcript.expect(actionId, { ...action, kind });
    this.#lookingUp = false;
    this.#applyLog();
  }

  #run(work: Promise<void>): void {
    work.catch((error: TurnkeeperError) => this.#fail(error));
  }

  #fail(error: TurnkeeperError): void {
    this.error = error;
    this.#stopListening();
    this.#onChange();
  }

  #stopListening(): void {
    for (const stop of this.#listeners.splice(0)) stop();
  }
}

import type { Asked, Attachment, Changes, Message, QueueEntry, Snapshot } from "./protocol.js";
import type { LogEntry, Transcript, Turn } from "./transcript.js";

/** An item goes through these in order, unless the server refuses it. */
export type Phase = "pending" | "queued" | "running" | "message" | "refused";

/** One prompt, under one id from the moment it is typed until its turn is history. */
export interface Item {
  actionId: string;
  phase: Phase;
  kind: "prompt" | "compact";
  prompt: string;
  attachments: readonly Attachment[];
  actorUserId?: string;
  createdAt: string;
  /** How often it has been edited, while it waits. */
  version: number;
  /** The turn's state, once it has started. */
  state?: Message["state"];
  /** Why the turn failed, or why the prompt was refused. */
  error?: string;
  reply?: Message;
  /** The turn that it joined, whose item has the reply. */
  injectedInto?: string;
  /** The prompts that joined its turn, each with its place in the reply. */
  injected?: readonly Message[];
  /** What the agent asked in its turn, each with its answer and its place in the reply. */
  questions?: readonly Asked[];
  /** What its turn changed in the session's folder, if the harness keeps checkpoints. */
  changes?: Changes;
  /** The id of the undo that has taken its turn back. Undo that to redo. */
  undoneBy?: string;
  /** The turn that a usage limit cut off, if this item takes that up again. */
  continues?: string;
  /** The item that takes its turn up again, if a usage limit cut that off. It is no failure then. */
  continuedBy?: string;
}

/**
 * Merges the snapshot and the log into one list. Either may be ahead of the other, so an entry
 * joins when either has it, and leaves the queue only when the log says where it went.
 */
export class ItemList {
  snapshot: Snapshot | undefined;
  readonly transcript: Transcript;
  /** Entries that a snapshot has shown, in its order, behind those that it no longer shows. */
  #listed = new Map<string, Item>();
  /** Entries that only the log has shown. */
  readonly #logged = new Map<string, Item>();
  /** Entries that the log has ended, and that the snapshot may still show. */
  readonly #ended = new Set<string>();
  readonly #itemsOfTurn = new WeakMap<Turn, Item[]>();

  constructor(transcript: Transcript) {
    this.transcript = transcript;
  }

  get items(): Item[] {
    const started = this.transcript.turns.flatMap((turn) => this.#items(turn));
    return [...started, ...this.#listed.values(), ...this.#logged.values()];
  }

  knows(id: string): boolean {
    return this.#listed.has(id) || this.#logged.has(id) || this.#isPast(id);
  }

  /** Returns false for one that is no newer than the last. */
  takeSnapshot(snapshot: Snapshot): boolean {
    if (this.snapshot && snapshot.revision <= this.snapshot.revision) return false;
    this.snapshot = snapshot;
    const { running, entries } = snapshot;
    const shown = new Map<string, Item>();
    const started: QueueEntry[] = running ? [running, ...(running.injected ?? [])] : [];
    for (const entry of [...started, ...entries]) {
      if (this.#isPast(entry.actionId)) continue;
      shown.set(entry.actionId, itemOfEntry(entry, started.includes(entry) ? "running" : "queued"));
      this.#logged.delete(entry.actionId);
      this.transcript.expect(entry.actionId, entry);
    }
    const gone = [...this.#listed].filter(([id]) => !shown.has(id));
    this.#listed = new Map([...gone, ...shown]);
    return true;
  }

  /** The server has it, though its turn may come and go between two snapshots. */
  takeAccepted(item: Item): void {
    if (!this.knows(item.actionId)) this.#listed.set(item.actionId, { ...item, phase: "queued" });
  }

  takeEntry(entry: LogEntry): void {
    this.transcript.apply(entry);
    const { requestId: actionId, actorUserId, createdAt } = entry;
    if (actionId === undefined) return;
    const content = this.transcript.contentOf(actionId);
    if (entry.kind === "action" && content && !this.#listed.has(actionId)) {
      const queued = { ...content, actionId, actorUserId, createdAt };
      this.#logged.set(actionId, itemOfEntry(queued, "queued"));
    } else if (["started", "injected", "finished"].includes(entry.kind)) {
      this.#listed.delete(actionId);
      this.#logged.delete(actionId);
      if (!this.transcript.has(actionId)) this.#ended.add(actionId);
    }
  }

  #isPast(id: string): boolean {
    return this.transcript.has(id) || this.#ended.has(id);
  }

  /** The same objects for an unchanged turn, so that a view can skip it. */
  #items(turn: Turn): Item[] {
    let items = this.#itemsOfTurn.get(turn);
    if (!items) {
      const { prompt, reply, injected } = turn;
      const { questions, changes, undoneBy } = prompt;
      const own = { ...itemOfMessage(prompt), reply, injected, questions, changes, undoneBy };
      items = [own, ...injected.map(itemOfMessage)];
      this.#itemsOfTurn.set(turn, items);
    }
    return items;
  }
}

function itemOfMessage(message: Message): Item {
  const { requestId: actionId, text: prompt, state, error, injectedInto, continuedBy } = message;
  const phase = state === "running" ? "running" : "message";
  const item = itemOfEntry({ ...message, actionId, prompt }, phase);
  return { ...item, state, error, injectedInto, continuedBy };
}

export function itemOfEntry(entry: QueueEntry, phase: Phase): Item {
  const { actionId, kind, actorUserId, createdAt, continues } = entry;
  const { prompt = "", attachments = [], version = 0 } = entry;
  return { actionId, phase, kind, prompt, attachments, actorUserId, createdAt, version, continues };
}

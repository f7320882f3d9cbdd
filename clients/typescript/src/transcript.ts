import type {
  AnswerLogged,
  Asked,
  FinishLogged,
  InjectionLogged,
  LogAppended,
  Message,
  QuestionLogged,
  QueueEntry,
  StartLogged,
  UpdateLogged,
} from "./protocol.js";
import { Reply } from "./reply.js";

export type LogEntry = LogAppended["entries"][number];
export type Content = Pick<QueueEntry, "kind" | "prompt" | "attachments" | "version" | "continues">;

/** A turn that changes is replaced, never mutated. */
export interface Turn {
  prompt: Message;
  reply?: Message;
  /** The prompts that joined it while it ran. */
  injected: readonly Message[];
}

/** What the log may still say of a turn that has ended. */
type Amendment = Pick<Message, "changes" | "undoneBy">;

const REPLY_BYTES = 4 * 1024 * 1024;

/** Folds a session's log into the same messages that `session.messages` gives. */
export class Transcript {
  #turns: Turn[] = [];
  readonly #started = new Set<string>();
  readonly #waiting = new Map<string, Content>();
  /** For turns that aren't loaded, since their page may have been read before the log said it. */
  readonly #amendments = new Map<string, Amendment>();
  #reply: Reply;

  /** `messages` is the newest page, and must begin with a prompt. */
  constructor(messages: readonly Message[] = []) {
    this.prepend(messages);
    const last = this.#turns.at(-1);
    const breaks = [last?.injected.at(-1), last?.prompt.questions?.at(-1)];
    const partsClosed = Math.max(...breaks.map((each) => each?.partsBefore ?? 0));
    this.#reply = new Reply(last?.reply?.parts, partsClosed);
  }

  get turns(): readonly Turn[] {
    return this.#turns;
  }

  get messages(): Message[] {
    return this.#turns.flatMap(({ prompt, reply, injected }) =>
      [prompt, ...(reply ? [reply] : []), ...injected].sort((a, b) => a.seq - b.seq),
    );
  }

  has(actionId: string): boolean {
    return this.#started.has(actionId);
  }

  /** The latest known text of an action that hasn't started. */
  contentOf(actionId: string): Content | undefined {
    return this.#waiting.get(actionId);
  }

  /** Tell it of a prompt that was logged before the first entry that it is given. */
  expect(actionId: string, content: Content): void {
    const known = this.#waiting.get(actionId);
    if (!known || (content.version ?? 0) > (known.version ?? 0)) {
      this.#waiting.set(actionId, content);
    }
  }

  prepend(messages: readonly Message[]): void {
    const older: Turn[] = [];
    for (const message of messages) {
      const last = older.at(-1);
      if (message.role === "user" && !message.injectedInto)
        older.push({ prompt: message, injected: [] });
      else if (last && message.role === "user") last.injected = [...last.injected, message];
      else if (last) last.reply = message;
      this.#started.add(message.requestId);
    }
    this.#turns = [...older, ...this.#turns];
    for (const [id, amendment] of this.#amendments) {
      if (!this.has(id)) continue;
      this.#amendments.delete(id);
      this.#amend(id, amendment);
    }
  }

  apply(entry: LogEntry): void {
    if (entry.kind === "question") return this.#ask(entry);
    if (entry.kind === "answer") return this.#answer(entry);
    const id = entry.requestId;
    if (id === undefined) return;
    if (entry.kind === "action" && (entry.type === "prompt" || entry.type === "compact")) {
      const { type: kind, prompt, attachments, continues } = entry;
      this.expect(id, { kind, prompt, attachments, continues });
    } else if (entry.kind === "action" && entry.undoes) {
      this.#amend(entry.undoes.turnId, { undoneBy: entry.undoes.redo ? undefined : id });
    } else if (entry.kind === "changes") {
      this.#amend(id, { changes: entry.changes });
    } else if (entry.kind === "edit") {
      const known = this.#waiting.get(id);
      const { prompt, version, attachments = known?.attachments } = entry;
      if (known) this.expect(id, { ...known, prompt, version, attachments });
    } else if (entry.kind === "started") {
      this.#turns.push({ prompt: this.#prompt(id, entry), injected: [] });
      this.#reply = new Reply();
    } else if (entry.kind === "injected") {
      this.#changeLast(entry.into, (turn) => this.#joined(turn, id, entry));
    } else if (entry.kind === "update") {
      this.#changeLast(id, (turn) => this.#updated(turn, entry));
    } else if (entry.kind === "finished") {
      this.#waiting.delete(id);
      this.#changeLast(id, (turn) => finished(turn, entry));
    }
  }

  #prompt(
    requestId: string,
    { seq, createdAt, actorUserId }: StartLogged | InjectionLogged,
  ): Message {
    const {
      kind = "prompt",
      prompt: text = "",
      attachments: all,
      continues,
    } = this.#waiting.get(requestId) ?? {};
    const attachments = all?.length ? all : undefined;
    const header = { requestId, seq, createdAt, actorUserId, kind, attachments, continues };
    this.#started.add(requestId);
    this.#waiting.delete(requestId);
    return defined<Message>({ ...header, role: "user", text, state: "running" });
  }

  #joined(turn: Turn, requestId: string, entry: InjectionLogged): Turn {
    const place = { injectedInto: entry.into, partsBefore: this.#reply.interject() };
    const prompt = defined({ ...this.#prompt(requestId, entry), ...place, continues: undefined });
    return { ...turn, injected: [...turn.injected, prompt] };
  }

  #ask({ question }: QuestionLogged): void {
    this.#changeQuestions((all) => [...all, { question, partsBefore: this.#reply.interject() }]);
  }

  #answer({ questionId, answer, actorUserId, rule }: AnswerLogged): void {
    this.#changeQuestions((all) =>
      all.map((each) =>
        each.question.requestId === questionId
          ? defined({ ...each, answer, actorUserId, rule })
          : each,
      ),
    );
  }

  /** Only the running turn has open questions. */
  #changeQuestions(change: (all: Asked[]) => Asked[]): void {
    const prompt = this.#turns.at(-1)?.prompt;
    if (prompt?.state !== "running") return;
    const questions = change(prompt.questions ?? []);
    if (questions.length === 0) return;
    this.#changeLast(prompt.requestId, (turn) => ({ ...turn, prompt: { ...prompt, questions } }));
  }

  #changeLast(id: string, change: (turn: Turn) => Turn): void {
    const last = this.#turns.at(-1);
    if (last?.prompt.requestId === id) this.#turns[this.#turns.length - 1] = change(last);
  }

  #amend(id: string, amendment: Amendment): void {
    const index = this.#turns.findLastIndex(({ prompt }) => prompt.requestId === id);
    const turn = this.#turns[index];
    if (turn) this.#turns[index] = amended(turn, amendment);
    else this.#amendments.set(id, { ...this.#amendments.get(id), ...amendment });
  }

  #updated(turn: Turn, entry: UpdateLogged): Turn {
    const { prompt, reply } = turn;
    if (reply && this.#reply.size > REPLY_BYTES) {
      return { ...turn, reply: { ...reply, truncated: true } };
    }
    this.#reply.add(entry.update);
    if (this.#reply.size === 0) return turn;
    const { requestId, kind, state, error, changes, undoneBy, continues, continuedBy } = prompt;
    const { seq, createdAt } = reply ?? entry;
    const { text, parts } = this.#reply;
    const header = { requestId, seq, createdAt, kind, state, error, changes, undoneBy };
    const said = { role: "agent", text, parts } as const;
    return { ...turn, reply: defined<Message>({ ...header, continues, continuedBy, ...said }) };
  }
}

function finished(turn: Turn, { state, error, changes, continuedBy }: FinishLogged): Turn {
  const { prompt, reply, injected } = changes ? amended(turn, { changes }) : turn;
  const ended = (message: Message) => defined({ ...message, state, error, continuedBy });
  return { prompt: ended(prompt), reply: reply && ended(reply), injected: injected.map(ended) };
}

/** The prompts that joined the turn have no changes of their own. */
function amended({ prompt, reply, injected }: Turn, amendment: Amendment): Turn {
  const changed = (message: Message) => defined({ ...message, ...amendment });
  return { prompt: changed(prompt), reply: reply && changed(reply), injected };
}

/** On the wire, absent fields are left out. */
function defined<T extends Message | Asked>(record: T): T {
  const fields = Object.entries(record).filter(([, value]) => value !== undefined);
  return Object.fromEntries(fields) as T;
}

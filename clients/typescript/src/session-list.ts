import type { TurnkeeperError } from "./errors.js";
import { Observable } from "./observable.js";
import type { SessionInfo, SessionList } from "./protocol.js";
import type { Rpc } from "./rpc.js";

export interface SessionListView {
  status: "loading" | "live" | "ended";
  error?: TurnkeeperError;
  /** The most recently changed first. */
  sessions: readonly SessionInfo[];
  hasMore: boolean;
}

type Filter = Pick<SessionList, "ofTasks" | "landing">;

/** The sessions that the caller can see: the newest page, and any that change. */
export class SessionListStore extends Observable<SessionListView> {
  readonly #client: Rpc;
  readonly #filter: Filter;
  #listed: SessionInfo[] | undefined;
  // An announcement is followed by any newer one, so it wins over a listing. Undefined means gone.
  #announced = new Map<string, SessionInfo | undefined>();
  #cursor: string | undefined;
  #error: TurnkeeperError | undefined;
  #listeners: (() => void)[] = [];

  /** `ofTasks` chooses the sessions of task runs, or the rest, and `landing` those in one state. */
  constructor(client: Rpc, { ofTasks, landing }: Filter = {}) {
    super();
    this.#client = client;
    this.#filter = { ofTasks, landing };
  }

  async loadMore(): Promise<void> {
    const cursor = this.#cursor;
    if (!cursor) return;
    const page = await this.#client.call("session.list", { ...this.#filter, cursor });
    if (cursor !== this.#cursor) return;
    this.#listed?.push(...page.sessions);
    this.#cursor = page.nextCursor;
    this.changed();
  }

  protected override start(): void {
    this.#listeners = [
      this.#client.on("session_state", ({ agentSessionId, session }) => {
        this.#announced.set(agentSessionId, session);
        this.changed();
      }),
      this.#client.whenOnline(() => void this.#listAgain()),
    ];
  }

  protected override stop(): void {
    for (const stop of this.#listeners.splice(0)) stop();
  }

  protected view(): SessionListView {
    const status = this.#error ? "ended" : this.#listed ? "live" : "loading";
    const sessions = this.#current().sort((a, b) => b.updatedAt.localeCompare(a.updatedAt));
    return { status, error: this.#error, sessions, hasMore: this.#cursor !== undefined };
  }

  #current(): SessionInfo[] {
    const { ofTasks, landing } = this.#filter;
    const listed = (this.#listed ?? []).map((each) => [each.agentSessionId, each] as const);
    return [...new Map([...listed, ...this.#announced]).values()]
      .filter((each) => each !== undefined)
      .filter((each) => ofTasks === undefined || ofTasks === "taskKey" in each)
      .filter((each) => landing === undefined || landing === each.landing?.state);
  }

  async #listAgain(): Promise<void> {
    this.#listed &&= this.#current();
    const announced = (this.#announced = new Map<string, SessionInfo | undefined>());
    try {
      await this.#client.call("session.watch", {});
      const page = await this.#client.call("session.list", this.#filter);
      if (announced !== this.#announced) return;
      [this.#listed, this.#cursor, this.#error] = [page.sessions, page.nextCursor, undefined];
    } catch (error) {
      this.#error = error as TurnkeeperError;
    }
    this.changed();
  }
}

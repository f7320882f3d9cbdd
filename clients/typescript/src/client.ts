import { backoffMs } from "./backoff.js";
import { Connection, type ConnectionOptions, type ConnectionState } from "./connection.js";
import { TurnkeeperError } from "./errors.js";
import { frameErrorOf, type Incoming, request } from "./frames.js";
import { newId } from "./ids.js";
import type { Item } from "./item-list.js";
import { callListener, type Store } from "./observable.js";
import { type Limits, type Methods, type Notifications, unrepeatable } from "./protocol.js";
import type { Params, Result, Rpc } from "./rpc.js";
import { SessionStore } from "./session-store.js";

interface OpenCall {
  method: keyof Methods;
  frame: string;
  sent: boolean;
  refusals: number;
  retry?: ReturnType<typeof setTimeout>;
  resolve: (result: never) => void;
  reject: (error: TurnkeeperError) => void;
}

/** Calls that outlast a dropped socket, and the notifications that come back. */
export class Client implements Rpc {
  readonly #connection: Connection;
  readonly #calls = new Map<string, OpenCall>();
  readonly #listeners = new Map<string, Set<(params: never) => void>>();
  readonly #sessions = new Map<string, SessionStore>();

  constructor(options: ConnectionOptions) {
    this.#connection = new Connection(options, (message) => this.#receive(message));
    this.#connection.subscribe(() => this.#follow(this.#connection.getSnapshot()));
  }

  get connection(): Store<ConnectionState> {
    return this.#connection;
  }

  /** Sent until it has a reply that isn't retryable, always under the same id. */
  call<M extends keyof Methods>(method: M, params: Params<M>, id = newId()): Promise<Result<M>> {
    return new Promise((resolve, reject) => {
      const { status, error } = this.#connection.getSnapshot();
      if (error) throw error;
      if (this.#calls.has(id)) throw new TurnkeeperError("id_conflict", `${id} is still open`);
      const frame = request(id, method, params);
      this.#calls.set(id, { method, frame, sent: false, refusals: 0, resolve, reject });
      if (status === "online") this.#send(id);
    });
  }

  /** Returns the function that stops listening. */
  on<N extends keyof Notifications>(name: N, listener: (params: Notifications[N]) => void) {
    const listeners = this.#listeners.get(name) ?? new Set();
    this.#listeners.set(name, listeners.add(listener));
    return (): void => void listeners.delete(listener);
  }

  /** Calls back now if online, and on each new connection: the place to subscribe. */
  whenOnline(listener: () => void): () => void {
    const check = () => {
      if (this.#connection.getSnapshot().status === "online") listener();
    };
    check();
    return this.#connection.subscribe(check);
  }

  /** Always the same store for an id. It follows the session for as long as it has a listener. */
  session(agentSessionId: string): SessionStore {
    const id = agentSessionId.toLowerCase();
    const store = this.#sessions.get(id) ?? new SessionStore(this, id);
    this.#sessions.set(id, store);
    return store;
  }

  /** What closing now could lose: prompts that aren't acknowledged or were refused, and uploads. */
  get unsent(): { prompts: Item[]; files: string[] } {
    const stores = [...this.#sessions.values()];
    return {
      prompts: stores.flatMap((store) => store.unsentPrompts),
      files: stores.flatMap((store) => store.unsentFiles),
    };
  }

  /** Whether closing now could lose a prompt. It counts those sent with `call`, too. */
  get hasUnsentPrompts(): boolean {
    const isOpen = [...this.#calls.values()].some(({ method }) => method === "session.control");
    return isOpen || this.unsent.prompts.length > 0;
  }

  /** Call it when the network or the page comes back, to skip the wait before reconnecting. */
  wake(): void {
    this.#connection.wake();
  }

  close(): void {
    this.#connection.close(new TurnkeeperError("disconnected", "the client is closed"));
  }

  #follow({ status, error }: ConnectionState): void {
    for (const [id, call] of this.#calls) {
      clearTimeout(call.retry);
      if (error) {
        this.#take(id)?.reject(error);
      } else if (status === "online") {
        this.#send(id);
      } else if (call.sent && unrepeatable.includes(call.method)) {
        const why = `the connection dropped during ${call.method}, which may or may not be done`;
        this.#take(id)?.reject(new TurnkeeperError("disconnected", why));
      }
    }
  }

  #send(id: string): void {
    const call = this.#calls.get(id);
    const limits = this.#connection.getSnapshot().welcome?.limits as Required<Limits>;
    if (!call) return;
    const fault = frameErrorOf(call.frame, limits);
    if (fault) return this.#take(id)?.reject(fault);
    call.sent = this.#connection.send(call.frame);
  }

  #receive({ id, method, params, result, error }: Incoming): void {
    for (const listener of [...(this.#listeners.get(method ?? "") ?? [])]) {
      callListener(() => listener(params as never));
    }
    const call = id ? this.#calls.get(id) : undefined;
    if (!id || !call) return;
    const refusal = error && TurnkeeperError.from(error);
    if (refusal?.retryable) {
      call.sent = false;
      call.retry = setTimeout(() => this.#send(id), backoffMs(call.refusals++));
    } else if (refusal) {
      this.#take(id)?.reject(refusal);
    } else {
      this.#take(id)?.resolve(result as never);
    }
  }

  #take(id: string): OpenCall | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }
}

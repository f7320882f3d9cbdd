import { backoffMs } from "./backoff.js";
import { TurnkeeperError } from "./errors.js";
import { type Incoming, request } from "./frames.js";
import { Observable } from "./observable.js";
import type { Welcome } from "./protocol.js";
import { discardSocket, openSocket } from "./socket.js";

export interface ConnectionOptions {
  /** Such as `ws://127.0.0.1:7420/rpc`. */
  url: string;
  token: string;
  /** After this much silence the server is probed, and after as much again it is given up. */
  silenceMs?: number;
}

export interface ConnectionState {
  /** Only `closed` is final, and then `error` says why. */
  status: "connecting" | "online" | "offline" | "closed";
  /** From the latest connection, also while offline. */
  welcome?: Welcome;
  error?: TurnkeeperError;
}

const HELLO_ID = "hello";
const UNAUTHENTICATED = 4401;
const MAX_TIMEOUT_FACTOR = 8;

/** A signed-in socket that comes back by itself. */
export class Connection extends Observable<ConnectionState> {
  readonly #options: Required<ConnectionOptions>;
  readonly #onMessage: (message: Incoming) => void;
  #state: ConnectionState = { status: "connecting" };
  #socket: WebSocket | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #failures = 0;
  // One large frame on a slow line looks like silence, so each false alarm buys the next more time.
  #timeoutFactor = 1;

  constructor(options: ConnectionOptions, onMessage: (message: Incoming) => void) {
    super();
    this.#options = { ...options, silenceMs: options.silenceMs ?? 10_000 };
    this.#onMessage = onMessage;
    void this.#connect();
  }

  /** Returns whether it went out. A socket is closing for a while before it tells us. */
  send(frame: string): boolean {
    const socket = this.#socket;
    if (!socket || socket.readyState !== socket.OPEN) return false;
    socket.send(frame);
    return true;
  }

  /** Skip the wait: reconnect now, or find out now whether the socket is still alive. */
  wake(): void {
    if (this.#state.status === "online") this.#probe();
    else if (this.#state.status === "offline" && !this.#socket) this.#after(0, this.#connect);
  }

  close(error: TurnkeeperError): void {
    if (this.#state.status === "closed") return;
    this.#releaseSocket();
    this.#setState({ status: "closed", error });
  }

  protected view(): ConnectionState {
    return this.#state;
  }

  readonly #connect = async (): Promise<void> => {
    let socket: WebSocket;
    try {
      socket = await openSocket(this.#options.url);
    } catch (error) {
      return this.close(new TurnkeeperError("disconnected", `can't connect: ${String(error)}`));
    }
    if (this.#state.status === "closed" || this.#socket) return discardSocket(socket);
    this.#socket = socket;
    this.#after(this.#options.silenceMs, this.#drop);
    socket.onopen = () => this.send(request(HELLO_ID, "hello", { token: this.#options.token }));
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data as string) as Incoming);
    socket.onerror = () => {}; // A close follows.
    socket.onclose = ({ code, reason }) => {
      // Before the welcome, this code only means that our `hello` took too long.
      const revoked = code === UNAUTHENTICATED && this.#state.status === "online";
      if (revoked) this.close(new TurnkeeperError("unauthenticated", reason));
      else this.#drop();
    };
  };

  #receive(message: Incoming): void {
    this.#after(this.#options.silenceMs, this.#probe);
    if (message.id !== HELLO_ID) return this.#onMessage(message);
    if (message.error) {
      const error = TurnkeeperError.from(message.error);
      return error.retryable ? this.#drop() : this.close(error);
    }
    this.#failures = 0;
    if (this.#state.status === "online") this.#timeoutFactor = 1;
    else this.#setState({ status: "online", welcome: message.result as Welcome });
  }

  readonly #probe = (): void => {
    this.send(request(HELLO_ID, "hello", {}));
    this.#after(this.#options.silenceMs * this.#timeoutFactor, () => {
      this.#timeoutFactor = Math.min(this.#timeoutFactor * 2, MAX_TIMEOUT_FACTOR);
      this.#drop();
    });
  };

  readonly #drop = (): void => {
    this.#releaseSocket();
    this.#after(backoffMs(this.#failures++), this.#connect);
    if (this.#state.status !== "offline") this.#setState({ status: "offline" });
  };

  #releaseSocket(): void {
    clearTimeout(this.#timer);
    if (this.#socket) discardSocket(this.#socket);
    this.#socket = undefined;
  }

  #after(ms: number, step: () => unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(step, ms);
  }

  #setState(state: ConnectionState): void {
    this.#state = { ...this.#state, ...state };
    this.changed();
  }
}

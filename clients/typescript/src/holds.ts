import { unlessGone } from "./errors.js";
import type { Rpc } from "./rpc.js";

const RENEWAL_MS = 60_000;

/** The entries that one session holds. The server ends a hold after two minutes, or with its socket. */
export class Holds {
  readonly #client: Rpc;
  readonly #agentSessionId: string;
  readonly #held = new Set<string>();
  #stopRenewing: (() => void) | undefined;

  constructor(client: Rpc, agentSessionId: string) {
    this.#client = client;
    this.#agentSessionId = agentSessionId;
  }

  hold(actionId: string): Promise<boolean> {
    this.#stopRenewing ??= this.#renewFromNowOn();
    this.#held.add(actionId);
    return this.#ask(actionId);
  }

  async release(actionId: string): Promise<void> {
    if (!this.#held.has(actionId)) return;
    this.#forget(actionId);
    await this.#client.call("queue.release", { agentSessionId: this.#agentSessionId, actionId });
  }

  #ask(actionId: string): Promise<boolean> {
    const params = { agentSessionId: this.#agentSessionId, actionId };
    return unlessGone(
      this.#client.call("queue.hold", params).catch((error: Error) => {
        this.#forget(actionId);
        throw error;
      }),
    );
  }

  #renewFromNowOn(): () => void {
    const { connection } = this.#client;
    const renew = () => {
      const { status } = connection.getSnapshot();
      if (status !== "online" && status !== "closed") return;
      // A refusal, also that of a closed client, ends the hold. Nobody waits to be told.
      for (const actionId of this.#held) this.#ask(actionId).catch(() => undefined);
    };
    const timer = setInterval(renew, RENEWAL_MS);
    const unsubscribe = connection.subscribe(renew);
    return () => {
      clearInterval(timer);
      unsubscribe();
    };
  }

  #forget(actionId: string): void {
    this.#held.delete(actionId);
    if (this.#held.size > 0) return;
    this.#stopRenewing?.();
    this.#stopRenewing = undefined;
  }
}

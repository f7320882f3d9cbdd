import type { JsonObject, Reason } from "./protocol.js";

export interface ErrorObject {
  message: string;
  data?: JsonObject & { reason?: Reason; retryable?: boolean };
}

/** A refusal by the server, or `disconnected` if the client can't tell what became of a call. */
export class TurnkeeperError extends Error {
  override readonly name = "TurnkeeperError";

  constructor(
    readonly reason: Reason | "disconnected",
    message: string,
    readonly data: JsonObject = {},
  ) {
    super(message);
  }

  static from({ message, data }: ErrorObject): TurnkeeperError {
    return new TurnkeeperError(data?.reason ?? "internal_error", message, data);
  }

  get retryable(): boolean {
    return this.data.retryable === true;
  }
}

/** Resolves to false if the call's entry has left the queue. */
export async function unlessGone(call: Promise<unknown>): Promise<boolean> {
  try {
    await call;
    return true;
  } catch (error) {
    if ((error as TurnkeeperError).reason === "not_queued") return false;
    throw error;
  }
}

import { type ErrorObject, TurnkeeperError } from "./errors.js";
import type { JsonObject, Limits } from "./protocol.js";

export interface Incoming {
  id?: string | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: ErrorObject;
}

const encoder = new TextEncoder();
const loneSurrogate = /\p{Surrogate}/u;

export function jsonBytes(value: unknown): number {
  return encoder.encode(JSON.stringify(value)).length;
}

export function request(id: string, method: string, params: unknown): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params });
}

/** What would fail the whole frame. The server's error for that can't name the call. */
export function frameErrorOf(frame: string, limits: Required<Limits>): TurnkeeperError | undefined {
  const tooLarge = (what: string, limit: number) =>
    new TurnkeeperError("too_large", `the call is over the limit of ${limit} ${what}`, { limit });
  if (encoder.encode(frame).length > limits.frameBytes) return tooLarge("bytes", limits.frameBytes);

  let values = 0;
  for (let level = [JSON.parse(frame) as unknown], depth = 1; level.length > 0; depth++) {
    if (level.some((value) => typeof value === "string" && loneSurrogate.test(value))) {
      return new TurnkeeperError("invalid_params", "a string holds half of a character");
    }
    const containers = level.filter((value) => typeof value === "object" && value !== null);
    if (containers.length > 0 && depth > limits.nesting) return tooLarge("levels", limits.nesting);
    level = containers.flatMap<unknown>((each) =>
      Array.isArray(each)
        ? (each as unknown[])
        : Object.entries<unknown>(each as JsonObject).flat(),
    );
    values += level.length;
    if (values > limits.valuesPerFrame) return tooLarge("values", limits.valuesPerFrame);
  }
  return undefined;
}

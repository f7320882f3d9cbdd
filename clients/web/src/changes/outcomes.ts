import type { Discarded, Published } from "turnkeeper-client";
import { useTabNote } from "../data/use-tab-state";
import type { Refusal } from "./RefusalNotice";

export type Decision = "land" | "publish" | "discard";

/** How the last decision on a session's work came out, as far as its `landing` doesn't say. */
export interface Outcome {
  refused?: Refusal & { decision: Decision; into?: string };
  published?: Published;
  discarded?: Discarded;
}

/** A landing may take long, so its outcome waits for a reader who has gone to another page. */
export function useOutcome(sessionId: string) {
  return useTabNote<Outcome>(`outcome/${sessionId}`, {});
}

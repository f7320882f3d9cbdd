import type { Elicitation } from "turnkeeper-client";
import { useTabState } from "../../data/use-tab-state";
import { useSession } from "../context";
import type { Typed } from "./form-fields";

export interface AnswerDraft {
  question: Elicitation;
  /** Pairs, since the agent chooses the names, and one may be `__proto__`. */
  typed: [name: string, value: Typed][];
  /** Then the question's closing is no loss. */
  isSent?: boolean;
}

/** What has been typed into the session's forms, by the id of each question. */
export function useAnswerDrafts() {
  return useTabState<Record<string, AnswerDraft>>(
    `answers/${useSession().store.agentSessionId}`,
    {},
  );
}

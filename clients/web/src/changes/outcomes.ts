/** Makes a decision on a session's work, and keeps its outcome for a reader who has been away. */
import { useEffect } from "react";
import {
  type Client,
  type Discarded,
  newId,
  type Published,
  type SessionInfo,
} from "turnkeeper-client";
import { useAccount } from "../data/account";
import { type SetTabState, useTabNote } from "../data/use-tab-state";
import { type Refusal, refusalOf } from "./RefusalNotice";

export type Decision = "land" | "publish" | "discard";

interface Call {
  id: string;
  decision: Decision;
  params: { agentSessionId: string; into?: string; message?: string };
}

/** How the last decision came out, as far as the session's `landing` doesn't say. */
export interface Outcome {
  awaited?: Call;
  refused?: Refusal & { decision: Decision; into?: string };
  published?: Published;
  discarded?: Discarded;
}

/** The calls that this load of the page has made. */
const made = new Set<string>();

export function useOutcome({ agentSessionId, jobId }: SessionInfo) {
  const { client } = useAccount();
  const [outcome, setOutcome] = useTabNote<Outcome>(`outcome/${agentSessionId}`, {});
  const { awaited } = outcome;
  useEffect(() => {
    // After a reload, the same call gets the answer. Only while its job runs, so none starts anew.
    if (awaited && awaited.id === jobId) void follow(client, awaited, setOutcome);
  }, [client, awaited, jobId, setOutcome]);
  const decide = (decision: Decision, how?: Omit<Call["params"], "agentSessionId">) =>
    void follow(client, { id: newId(), decision, params: { agentSessionId, ...how } }, setOutcome);
  return { outcome, decide, dismiss: () => setOutcome({}) };
}

async function follow(client: Client, call: Call, setOutcome: SetTabState<Outcome>): Promise<void> {
  const { id, decision, params } = call;
  if (made.has(id)) return;
  made.add(id);
  setOutcome({ awaited: call });
  try {
    const result = await client.call(`changes.${decision}`, params, id);
    setOutcome(
      "output" in result ? { published: result } : "restore" in result ? { discarded: result } : {},
    );
  } catch (error) {
    setOutcome({ refused: { ...refusalOf(error as Error), decision, into: params.into } });
  }
}

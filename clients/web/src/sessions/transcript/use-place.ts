/** The place in a session that the address names with `at`, as a search result's link does. */
import { useCallback, useMemo } from "react";
import type { Excerpt, Item, SessionStore } from "turnkeeper-client";
import { onSessionNews } from "../../data/triggers";
import { useLoaded } from "../../data/use-query";
import { useFilter } from "../../shell/address";
import type { Match } from "../context";

export interface Place {
  /** It is 0 if the address names none. */
  seq: number;
  isLoading: boolean;
  /** Absent if the session has nothing to show there. */
  match?: Match;
  /** The turns around it, if the transcript doesn't reach that far back. */
  excerpt?: Excerpt;
  error?: Error;
}

const PARTS: Partial<Record<string, Match["part"]>> = {
  update: "reply",
  finished: "changes",
  changes: "changes",
};

/** It goes by the log entry's action, so that a prompt is followed from the queue to its turn. */
export function usePlace(store: SessionStore, items: readonly Item[] | undefined): Place {
  const [at] = useFilter("at");
  const seq = /^\d{1,15}$/.test(at) ? Number(at) : 0;
  const entry = useLoaded(useCallback(() => matchAt(store, seq), [store, seq]));
  const match = entry.isOutdated ? undefined : entry.data;
  const isAmong = (some: readonly Item[] = []) =>
    some.some(({ actionId }) => actionId === match?.actionId);
  const isFarBack = !!match && !!items && !isAmong(items);
  const past = useLoaded(
    useCallback(async () => (isFarBack ? store.excerpt(seq) : undefined), [store, seq, isFarBack]),
    // An undo changes a turn however old it is.
    useMemo(
      () => (isFarBack ? onSessionNews(store.agentSessionId) : undefined),
      [store, isFarBack],
    ),
  );
  if (seq > 0 && (entry.isOutdated || (isFarBack && past.isOutdated)))
    return { seq, isLoading: true };
  if (!isFarBack) return { seq, isLoading: false, match, error: entry.error };
  const found = isAmong(past.data?.items) && { match, excerpt: past.data };
  return { seq, isLoading: false, ...found, error: past.error };
}

async function matchAt(store: SessionStore, seq: number): Promise<Match | undefined> {
  if (seq === 0) return undefined;
  const [entry] = (await store.call("session.log", { beforeSeq: seq + 1, limit: 1 })).entries;
  if (entry?.seq !== seq || !entry.requestId) return undefined;
  return { actionId: entry.requestId, part: PARTS[entry.kind] ?? "prompt" };
}

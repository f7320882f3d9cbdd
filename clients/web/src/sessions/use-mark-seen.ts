import { useEffect } from "react";
import type { SessionInfo, SessionStore } from "turnkeeper-client";

/** Tells the server that a failure is on screen. One in a hidden tab hasn't been seen yet. */
export function useMarkSeen(store: SessionStore, shown: SessionInfo["lastOutcome"]): void {
  const isFailure = shown && shown.state !== "completed" && !shown.continuedBy;
  const actionId = isFailure ? shown.actionId : undefined;
  useEffect(() => {
    if (!actionId) return;
    const mark = () => {
      // If this is refused, the worst that follows is a prompt that is held once.
      if (!document.hidden) store.call("action.seen", { actionId }).catch(() => undefined);
    };
    mark();
    document.addEventListener("visibilitychange", mark);
    return () => document.removeEventListener("visibilitychange", mark);
  }, [store, actionId]);
}

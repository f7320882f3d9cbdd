import { useEffect } from "react";
import type { Item, SessionStore } from "turnkeeper-client";

// Without the hold the entry may start, and then its editor keeps the text and says so.
const ignore = () => undefined;

/** Keeps a waiting entry from being sent for as long as the component is on the page. */
export function useHold(store: SessionStore, item: Item | undefined): void {
  const actionId = item?.phase === "queued" ? item.actionId : undefined;
  // Anyone's edit ends the hold, so each version gets its own.
  useEffect(() => {
    if (actionId) store.hold(actionId).catch(ignore);
  }, [store, actionId, item?.version]);
  useEffect(() => {
    if (actionId) return () => void store.release(actionId).catch(ignore);
  }, [store, actionId]);
}

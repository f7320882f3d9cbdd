import type { Landing } from "turnkeeper-client";
import type { Status } from "../ui/Badge";

export const LANDINGS: Record<Landing["state"], Status> = {
  empty: { label: "No changes", tone: "plain" },
  open: { label: "Not landed", tone: "warn" },
  landed: { label: "Landed", tone: "good" },
  published: { label: "Published", tone: "good" },
  discarded: { label: "Discarded", tone: "plain" },
};

/** Whether the work has left its worktree for good. */
export function isSettled(landing: Landing | undefined): boolean {
  return landing?.state === "landed" || landing?.state === "discarded";
}

import type { SessionInfo, Waiting } from "turnkeeper-client";
import { dateAndTime } from "../text/wording";
import type { Status } from "../ui/Badge";

interface Wait extends Status {
  why: string;
  /** Whether it lasts until a person resumes the queue. */
  isPause: boolean;
}

const pause = (why: string, tone: Status["tone"] = "warn"): Wait => ({
  label: "Paused",
  tone,
  why,
  isPause: true,
});
const delay = (label: string, why: string, tone: Status["tone"] = "warn"): Wait => ({
  label,
  tone,
  why,
  isPause: false,
});

export const LIMITED: Status = { label: "Usage limit", tone: "plain" };

const WAITS: Record<Waiting["reason"], Wait> = {
  paused: pause("The queue is paused"),
  stopped: pause("The queue is paused because a turn was stopped"),
  turnFailed: pause("The queue is paused because a turn failed", "bad"),
  interrupted: pause(
    "The queue is paused because a turn was cut off, perhaps with its work half done",
    "bad",
  ),
  harnessOffline: delay(
    "Harness offline",
    "The harness that runs this agent is offline. Work goes on when it is back",
  ),
  harnessBusy: delay(
    "Waiting",
    "The harness is busy. The next prompt starts as soon as it has room",
  ),
  dispatchFailed: delay(
    "Can't start",
    "The agent couldn't be started, and is tried again by itself",
  ),
  usageLimit: delay(LIMITED.label, "The agent has reached its usage limit", LIMITED.tone),
  editing: delay(
    "Being edited",
    "The next prompt waits for as long as it is being edited",
    "plain",
  ),
};

export const JOBS: Record<NonNullable<SessionInfo["job"]>, string> = {
  worktree: "Making its worktree",
  check: "Running the check",
  undo: "Changing files back",
  commit: "Committing",
  land: "Landing",
  publish: "Publishing",
  discard: "Discarding",
  prune: "Pruning its worktree",
};

export const ASKING: Status = { label: "Needs an answer", tone: "warn" };

export function waitOf({ reason, until }: Waiting): Wait {
  const wait = WAITS[reason];
  const end = reason === "paused" && until ? ` until ${dateAndTime(until)}` : "";
  return { ...wait, why: `${wait.why}${end}.` };
}

export function statusOf({
  questions,
  waiting,
  runningActionId,
  job,
  lastOutcome,
}: SessionInfo): Status {
  if (questions?.length) return ASKING;
  if (runningActionId && waiting?.reason !== "harnessOffline")
    return { label: "Running", tone: "busy" };
  if (job) return { label: JOBS[job], tone: "busy" };
  if (waiting) return waitOf(waiting);
  if (lastOutcome?.state === "failed" && !lastOutcome.continuedBy)
    return { label: "Failed", tone: "bad" };
  if (lastOutcome?.state === "interrupted") return { label: "Interrupted", tone: "bad" };
  return { label: "Idle", tone: "plain" };
}

/** The command line shows and takes the same. */
export function shortId(agentSessionId: string): string {
  return agentSessionId.slice(0, 8);
}

/** The server titles a session once it has a prompt. */
export function nameOf({
  title,
  agentSessionId,
}: Pick<SessionInfo, "title" | "agentSessionId">): string {
  return title?.trim() || `Untitled ${shortId(agentSessionId)}`;
}

export function placeOf({
  agentPreset,
  workspace,
  harness,
}: Pick<SessionInfo, "agentPreset" | "workspace" | "harness">): string {
  return `${agentPreset} on ${harness}, in ${workspace ?? "a scratch folder"}`;
}

import { toString as describeCron } from "cronstrue";
import type { Execution, Skipped, TaskInfo } from "turnkeeper-client";
import { isSettled } from "../changes/landing";
import { ASKING, LIMITED } from "../sessions/status";
import { cost, counted, duration } from "../text/wording";
import type { Status } from "../ui/Badge";

export const STATUSES = {
  pending: { label: "Pending", tone: "plain" },
  running: { label: "Running", tone: "busy" },
  done: { label: "Done", tone: "good" },
  review: { label: "Needs review", tone: "warn" },
  failed: { label: "Failed", tone: "bad" },
  interrupted: { label: "Interrupted", tone: "bad" },
  stopped: { label: "Stopped", tone: "plain" },
} satisfies Record<TaskInfo["status"], Status>;

const CAPPED: Status = { label: "At the daily cap", tone: "warn" };

export const WAITS: Record<NonNullable<TaskInfo["waiting"]>, string> = {
  after: "Due, but it comes after other tasks",
  dailyCap: "Due, but today’s spending has reached the daily cap",
  usageLimit: "Due, but its agent is at its usage limit",
  harnessOffline: "Due, but its harness is offline",
  harnessBusy: "Due, but its harness has no room",
  maxConcurrent: "Due, but as many tasks as allowed are running",
  workspaceBusy: "Due, but other work is going on in its workspace",
  previousRun: "Due, but its last run is still ending",
};

export const SKIPS: Record<Skipped["reason"], string> = {
  missed: "It couldn’t start in time.",
  deadline: "Its deadline had passed.",
  overlap: "The run before it wasn’t over.",
  precheck: "The precheck found nothing to do.",
};

export function statusOfTask({ status, executions }: TaskInfo, isAsking: boolean): Status {
  if (executions.at(-1)?.cappedUntil) return CAPPED;
  if (executions.at(-1)?.limitedUntil) return LIMITED;
  return isAsking ? ASKING : STATUSES[status];
}

/** `isAsking` is of the task, and so applies to the run that hasn't ended. */
export function statusOfRun(
  { result, rechecking, limitedUntil, cappedUntil }: Execution,
  isAsking = false,
): Status {
  if (cappedUntil) return CAPPED;
  if (limitedUntil) return LIMITED;
  if (rechecking) return { label: "Checking again", tone: "busy" };
  return isAsking && !result ? ASKING : STATUSES[result ?? "running"];
}

/** Whether it has ended, and its work waits for a person. */
export function needsDecision({ result, landing }: Execution): boolean {
  return result === "review" ? !isSettled(landing) : !!result && landing?.state === "open";
}

export function waitsInWords(count: number): string {
  return `${counted(count, "wait")} for a usage limit`;
}

export function factsOf(run: Execution): string {
  const { startedAt, endedAt, rounds, costUsd, tokens, waits, waitedMs } = run;
  const waited = waits && waitsInWords(waits) + (waitedMs ? ` (${duration(waitedMs)})` : "");
  const took = endedAt && duration(Date.parse(endedAt) - Date.parse(startedAt));
  const used = costUsd === undefined && tokens && `${tokens.toLocaleString()} tokens`;
  return [took, counted(rounds, "round"), cost(costUsd), used, waited].filter(Boolean).join(" · ");
}

/** The server alone says whether an expression is valid, and when it fires. */
export function cronInWords(cron: string): string {
  // As in crontab(5), a day must match both day fields if either starts with `*`.
  const [, , day = "", , weekday = ""] = cron.trim().split(/\s+/);
  const logicalAndDayFields = day.startsWith("*") || weekday.startsWith("*");
  try {
    return describeCron(cron, { use24HourTimeFormat: true, verbose: true, logicalAndDayFields });
  } catch {
    return cron;
  }
}

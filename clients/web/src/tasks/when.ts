/** When a task runs, as its form has it, and as the wire does. */
import type { Client, TaskInfo, TaskUpdate } from "turnkeeper-client";
import { FieldError } from "../ui/problems";

const MINUTE_MS = 60_000;

export interface When {
  mode: "now" | "at" | "cron";
  /** A one-off's time, on the wall clock of `timezone`. */
  at: string;
  cron: string;
  /** The earliest time of a recurring task, on the same clock. It may be empty. */
  start: string;
  timezone: string;
}

export function whenOf(task: TaskInfo | undefined): When {
  const {
    cron,
    schedule,
    timezone = Intl.DateTimeFormat().resolvedOptions().timeZone,
  } = task ?? {};
  const time = schedule ? onWallClock(schedule, timezone) : "";
  if (cron) return { mode: "cron", at: "", cron, start: time, timezone };
  return { mode: time ? "at" : "now", at: time, cron: "0 2 * * *", start: "", timezone };
}

/** A `schedule` comes back as it was written. Without an offset, it is on that clock already. */
function onWallClock(schedule: string, timezone: string): string {
  const hasOffset = /:\d\d(\.\d+)?(Z|[+-][\d:]+)\s*$/i.test(schedule);
  const moment = new Date(hasOffset ? schedule : `${schedule.trim()}Z`);
  if (Number.isNaN(moment.getTime())) return "";
  // Swedish dates are written as ISO 8601 has them.
  return moment
    .toLocaleString("sv", { timeZone: hasOffset ? timezone : "UTC" })
    .replace(" ", "T")
    .slice(0, 16);
}

/** Only what has changed, since a new `schedule` arms a finished task again. */
export function whenToSend(
  now: When,
  task: TaskInfo | undefined,
): Pick<TaskUpdate, "cron" | "schedule" | "timezone"> {
  const before = task && whenOf(task);
  const differs = (...names: (keyof When)[]) => names.some((name) => now[name] !== before?.[name]);
  const isNewTime =
    differs("mode") ||
    (now.mode === "cron" && differs("start", "timezone")) ||
    (now.mode === "at" && (differs("at") || (differs("timezone") && task?.status === "pending")));
  const schedule = { now: null, at: now.at, cron: now.start || null }[now.mode];
  return {
    ...(differs("timezone") && { timezone: now.timezone.trim() }),
    ...(differs("mode", "cron") && { cron: now.mode === "cron" ? now.cron : null }),
    ...(isNewTime && { schedule }),
  };
}

/** Whether saving starts a run. Without a time, only a task that has never run is due. */
export function startsAtOnce({ mode }: When, task: TaskInfo | undefined): boolean {
  if (mode !== "now") return false;
  if (!task) return true;
  const isArmed = !task.paused && !task.archivedAt && task.status === "pending";
  return isArmed && whenOf(task).mode !== "now" && task.executions.length === 0;
}

/** The server would take a time that has passed to mean now. */
export async function refusePastTime(client: Client, when: When, task: TaskInfo | undefined) {
  if (when.mode !== "at" || !whenToSend(when, task).schedule) return;
  if ((await momentAhead(client, when.at, when.timezone.trim())) === undefined) {
    const fault = `has passed in ${when.timezone.trim()}. Choose a later one`;
    throw new FieldError(new Map([["schedule", fault]]));
  }
}

export async function nextTimes(
  client: Client,
  when: Pick<When, "cron" | "start" | "timezone">,
  count: number,
): Promise<string[]> {
  const [{ cron, start }, timezone] = [when, when.timezone.trim()];
  const first = start ? await momentAhead(client, start, timezone) : undefined;
  // The start itself counts.
  const after = first === undefined ? undefined : new Date(first - 1).toISOString();
  return (await client.call("schedule.preview", { cron, timezone, after, count })).times;
}

/** Undefined if it has passed. The server's clock and zone rules decide, as they do for the run. */
async function momentAhead(client: Client, wallTime: string, timezone: string) {
  const minuteAfter = async (after?: string) => {
    const params = { cron: "* * * * *", timezone, after, count: 1 };
    return Date.parse((await client.call("schedule.preview", params)).times[0] ?? "");
  };
  // No year before 1970 is taken, and all have passed.
  if (wallTime < "1971") return undefined;
  const [then, now] = await Promise.all([minuteAfter(wallTime), minuteAfter()]);
  return then > now ? then - MINUTE_MS : undefined;
}

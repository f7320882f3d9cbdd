/** A task as its form holds it, and the way back to the wire. */
import type { Config, Options, TaskInfo, TaskUpdate } from "turnkeeper-client";
import type { SandboxChoice } from "../sessions/SandboxField";
import type { Permissions } from "../sessions/PermissionsField";
import { firstPlace, type Place } from "../sessions/PlaceFields";
import { limitAsTyped, LIMITS, limitsToSend, SHARED_LIMITS } from "./LimitFields";
import { type When, whenOf, whenToSend } from "./when";

export const TASK_LIMITS = [
  ...SHARED_LIMITS,
  "timeoutMs",
  "questionTimeoutMs",
  "maxCostUsd",
  "maxTokens",
] as const;

export const INTERRUPTIONS = [
  ["continue", "The run goes on"],
  ["stop", "The run ends as interrupted"],
] as const;

type Limit = (typeof TASK_LIMITS)[number];

export interface TaskValues extends When, Place, Record<Limit, string> {
  key: string;
  content: string;
  isolation: TaskInfo["isolation"];
  /** Undefined leaves it to the workspace. */
  permissions: Permissions | undefined;
  sandbox: SandboxChoice;
  after: string[];
  precheck: string;
  onInterrupt: NonNullable<TaskInfo["onInterrupt"]>;
  check: string;
  base: string;
  protection: "default" | "own" | "off";
  /** One glob on each line. It counts only if `protection` is `own`. */
  protect: string;
  autoLand: boolean;
  deadline: string;
  webhook: string;
  missed: TaskInfo["missed"];
  autoArchive: boolean;
}

export const LABELS: Record<keyof TaskValues, string> = {
  key: "Key",
  content: "What to do",
  mode: "When",
  at: "Time",
  cron: "Cron expression",
  start: "Not before",
  timezone: "Time zone",
  harness: "Harness",
  agentPreset: "Agent",
  workspace: "Workspace",
  isolation: "Own git worktree",
  permissions: "Permissions",
  sandbox: "Sandbox",
  after: "Comes after",
  precheck: "Precheck",
  onInterrupt: "After a restart",
  check: "Check",
  base: "Start from",
  protection: "Protected files",
  protect: "Globs to protect",
  autoLand: "Land by itself",
  deadline: "Deadline",
  webhook: "Webhook",
  missed: "Runs missed in downtime",
  autoArchive: "Archive when done",
  ...eachLimit((name) => LIMITS[name].label),
};

export function labelOf(name: string): string | undefined {
  return new Map(Object.entries(LABELS)).get(name);
}

function eachLimit(text: (name: Limit) => string): Record<Limit, string> {
  return Object.fromEntries(TASK_LIMITS.map((name) => [name, text(name)])) as Record<Limit, string>;
}

export function valuesOf(task: TaskInfo | undefined, config: Config, options: Options): TaskValues {
  const limits: Partial<Record<Limit, number>> = task ?? config;
  const place = task
    ? { harness: task.harness, agentPreset: task.agent, workspace: task.workspace ?? "" }
    : firstPlace(options, config);
  return {
    key: task?.key ?? "",
    content: task?.body ?? "",
    isolation: task?.isolation ?? "none",
    permissions: task?.permissions,
    sandbox: task?.sandbox ?? "",
    after: task?.after ?? [],
    precheck: task?.precheck ?? "",
    onInterrupt: task?.onInterrupt ?? "continue",
    check: task?.check ?? "",
    base: task?.base ?? "",
    protection: !task?.protect ? "default" : task.protect.length > 0 ? "own" : "off",
    protect: task?.protect?.join("\n") ?? "",
    autoLand: task?.land === "auto",
    deadline: task?.deadline ?? "",
    webhook: task?.webhook ?? "",
    missed: task?.missed ?? "once",
    autoArchive: (task ?? config).autoArchive,
    ...place,
    ...whenOf(task),
    ...eachLimit((name) => limitAsTyped(name, limits[name])),
  };
}

/** Null leaves them to the harness. */
export function globsOf({ protection, protect }: TaskValues): string[] | null {
  if (protection === "default") return null;
  const lines = protection === "own" ? protect.split("\n") : [];
  return lines.map((line) => line.trim()).filter(Boolean);
}

/** Only what was changed, so that the rest goes on following the defaults. */
export function toSend(
  values: TaskValues,
  changes: Partial<TaskValues>,
  task: TaskInfo | undefined,
): TaskUpdate {
  const { content, isolation, permissions, missed, autoArchive, sandbox, autoLand } = changes;
  const { harness, agentPreset, workspace } = values;
  const hasMoved = !task || ["harness", "agentPreset", "workspace"].some((name) => name in changes);
  const orCleared = (text: string | undefined) => (text === "" ? null : text);
  const limits = TASK_LIMITS.filter((name) => name in changes).map(
    (name) => [name, values[name]] as const,
  );
  return {
    key: task?.key ?? values.key.trim(),
    content,
    isolation,
    permissions,
    missed,
    autoArchive,
    sandbox: sandbox === "" ? null : sandbox,
    after: changes.after?.length === 0 ? null : changes.after,
    precheck: orCleared(changes.precheck),
    onInterrupt: changes.onInterrupt,
    check: orCleared(changes.check),
    base: orCleared(changes.base?.trim()),
    protect: "protection" in changes || "protect" in changes ? globsOf(values) : undefined,
    land: autoLand === undefined ? undefined : autoLand ? "auto" : "manual",
    deadline: orCleared(changes.deadline),
    webhook: orCleared(changes.webhook),
    ...limitsToSend(Object.fromEntries(limits)),
    ...whenToSend(values, task),
    ...(hasMoved && {
      harness,
      agentPreset,
      workspace: workspace || null,
      scratch: !workspace || null,
    }),
  };
}

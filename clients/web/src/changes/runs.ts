/** The run that a session belongs to, and the way to answer its agent. */
import { useCallback, useMemo } from "react";
import type {
  Client,
  Execution,
  Reports,
  SessionInfo,
  TaskInfo,
  TurnkeeperError,
} from "turnkeeper-client";
import { onTaskNews } from "../data/triggers";
import { type Query, useLoaded } from "../data/use-query";
import { findRun } from "../tasks/use-runs";

type Named = Pick<SessionInfo, "agentSessionId" | "taskKey">;

export interface RunOfSession {
  run?: Execution;
  reports?: Reports;
  /** The task's check. */
  command?: string;
  /** The access to the task, which may differ from that to the session. */
  taskLevel?: TaskInfo["level"];
}

/** It is empty for a session without a task, and if the task is deleted or hidden. */
export function useRunOf({ agentSessionId, taskKey }: Named): Query<RunOfSession> {
  const trigger = useMemo(
    () => (taskKey === undefined ? undefined : onTaskNews(taskKey)),
    [taskKey],
  );
  const load = useCallback(
    (client: Client) => runOf(client, { agentSessionId, taskKey }),
    [agentSessionId, taskKey],
  );
  return useLoaded(load, trigger);
}

/** A run is taken up again, with its goal loop and its check. Any other session gets a prompt. */
export async function reply(client: Client, session: Named, prompt: string): Promise<void> {
  const { agentSessionId, taskKey: key } = session;
  const { run } = await runOf(client, session);
  await (run && key !== undefined
    ? client.call("task.reply", { key, executionId: run.id, prompt })
    : client.call("session.control", { agentSessionId, type: "prompt", prompt }));
}

async function runOf(
  client: Client,
  { agentSessionId, taskKey: key }: Named,
): Promise<RunOfSession> {
  if (key === undefined) return {};
  const isOurs = (run: Execution) => run.sessionId === agentSessionId;
  try {
    let { task } = await client.call("task.get", { key });
    const run = task.executions.find(isOurs) ?? (await findRun(client, key, isOurs));
    if (!run) return {};
    if (task.sessionId !== agentSessionId || !task.reports)
      ({ task } = await client.call("task.get", { key, executionId: run.id }));
    return { run, reports: run.result && task.reports, command: task.check, taskLevel: task.level };
  } catch (error) {
    if ((error as TurnkeeperError).reason === "not_found") return {};
    throw error;
  }
}

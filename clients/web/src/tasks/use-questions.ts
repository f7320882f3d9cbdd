import { useCallback, useMemo } from "react";
import type { Client, OpenQuestion, TaskInfo } from "turnkeeper-client";
import { onSessionChange } from "../data/triggers";
import { useLoaded } from "../data/use-query";

/** What the task's current run is waiting to be told. Only its session knows. */
export function useQuestions(task: TaskInfo | undefined): OpenQuestion[] {
  const id = task?.status === "running" ? task.sessionId : undefined;
  const trigger = useMemo(() => (id ? onSessionChange(id) : undefined), [id]);
  const load = useCallback(
    async (client: Client) =>
      id ? (await client.call("session.get", { agentSessionId: id })).questions : undefined,
    [id],
  );
  const { data = [], isOutdated } = useLoaded(load, trigger);
  return isOutdated ? [] : data;
}

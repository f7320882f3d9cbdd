import { useCallback } from "react";
import type { Client, Execution, ExecutionPage, TaskInfo } from "turnkeeper-client";
import { onTaskChange } from "../data/triggers";
import { loadPages, LONGEST_PAGE, useLoaded, usePages } from "../data/use-query";

export function useRuns(key: string) {
  const { data = [], loadMore } = usePages("task.runs", { key, limit: 20 }, onTaskChange);
  return { runs: data.flatMap((page) => page.executions), loadMore };
}

/** Looks through all of a task's runs, from the newest. */
export async function findRun(client: Client, key: string, matches: (run: Execution) => boolean) {
  const find = (pages: ExecutionPage[]) => pages.at(-1)?.executions.find(matches);
  const params = { key, limit: LONGEST_PAGE };
  return find(await loadPages(client, "task.runs", params, (pages) => !!find(pages)));
}

/** The run with this id, however old, or without one the latest. */
export function useRun(task: TaskInfo | undefined, runId: string | undefined, listed: Execution[]) {
  const id = runId?.toLowerCase();
  const atHand = id
    ? [...(task?.executions ?? []), ...listed].find((run) => run.id === id)
    : task?.executions.at(-1);
  const key = id && !atHand ? task?.key : undefined;
  const load = useCallback(
    async (client: Client) =>
      key === undefined ? undefined : findRun(client, key, (run) => run.id === id),
    [key, id],
  );
  const { data, isOutdated } = useLoaded(load);
  if (key === undefined) return { run: atHand, isLoading: false };
  return { run: isOutdated ? undefined : data, isLoading: isOutdated };
}

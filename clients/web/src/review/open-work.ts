/** All work that waits for a decision: open worktrees, and runs in review. */
import { createContext, use, useEffect, useMemo, useState } from "react";
import { type Client, type SessionInfo, SessionListStore, type TaskInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { followingTasks } from "../data/triggers";
import { loadPages, LONGEST_PAGE, type Query, useLoaded } from "../data/use-query";
import { useStore } from "../data/use-store";
import { needsDecision } from "../tasks/status";
import { reporting } from "../ui/Toasts";

export interface Work {
  agentSessionId: string;
  taskKey?: string;
  /** Absent for a run without an open worktree. */
  session?: SessionInfo;
}

interface News {
  revision: number;
  runs: Work[];
}

/** The shell follows the list for its count, and the page shares it. */
export const OpenWorkContext = createContext<Query<Work[]> | undefined>(undefined);

export function useSharedOpenWork(): Query<Work[]> {
  return use(OpenWorkContext)!;
}

/** The runs in review come first. */
export function useOpenWork(): Query<Work[]> {
  const { client } = useAccount();
  const list = useMemo(() => new SessionListStore(client, { landing: "open" }), [client]);
  const view = useStore(list);
  useEffect(() => {
    if (view.hasMore) void reporting(list.loadMore());
  }, [list, view]);
  const inReview = useRunsInReview();

  const open = view.sessions.map((session): Work => ({ ...session, session }));
  const byId = new Map(
    [...(inReview.data ?? []), ...open].map((each) => [each.agentSessionId, each]),
  );
  const isLoaded = view.status === "live" && inReview.data;
  return {
    ...inReview,
    data: isLoaded ? [...byId.values()] : undefined,
    error: view.error ?? inReview.error,
  };
}

/**
 * A run stays in review when its task runs again, so the task's status doesn't tell. The tasks
 * are listed once for each connection, and the server's announcements keep the result up to date.
 */
function useRunsInReview(): Query<Work[]> {
  const { client } = useAccount();
  const [announced, setAnnounced] = useState<ReadonlyMap<string, News>>(new Map());
  useEffect(
    () =>
      client.on("task_state", ({ key, revision, task }) =>
        setAnnounced((all) => new Map(all).set(key, { revision, runs: runsInReview(task) })),
      ),
    [client],
  );
  const query = useLoaded(listTasks, followingTasks);
  const runsOf = new Map(query.data?.runsOf);
  for (const [key, { revision, runs }] of announced) {
    if (revision > (query.data?.revision ?? 0)) runsOf.set(key, runs);
  }
  return { ...query, data: query.data && [...runsOf.values()].flat() };
}

async function listTasks(client: Client) {
  const pages = await loadPages(client, "task.list", { inReview: true, limit: LONGEST_PAGE });
  const tasks = pages.flatMap((page) => page.tasks);
  const runsOf = tasks.map((task) => [task.key, runsInReview(task)] as const);
  return { revision: pages[0]!.revision, runsOf: runsOf.filter(([, runs]) => runs.length > 0) };
}

function runsInReview(task: TaskInfo | undefined): Work[] {
  if (!task || task.archivedAt) return [];
  return task.executions
    .filter((run) => run.result === "review" && needsDecision(run))
    .map((run) => ({ agentSessionId: run.sessionId, taskKey: task.key }));
}

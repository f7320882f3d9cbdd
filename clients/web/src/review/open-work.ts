/** All work that waits for a decision: open worktrees, and runs in review. */
import { createContext, use, useEffect, useMemo } from "react";
import { type Client, type SessionInfo, SessionListStore } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onTaskNews } from "../data/triggers";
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

const onAnyTask = onTaskNews();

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
  const inReview = useLoaded(runsInReview, onAnyTask);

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

async function runsInReview(client: Client): Promise<Work[]> {
  const [pages, { attention }] = await Promise.all([
    loadPages(client, "task.list", { status: "review", limit: LONGEST_PAGE }),
    // The digest also knows of one whose task has run again since.
    client.call("digest.get", { since: new Date().toISOString() }),
  ]);
  const latest = pages
    .flatMap((page) => page.tasks)
    .flatMap(({ key, executions }) =>
      executions
        .filter((run) => run.result === "review" && needsDecision(run))
        .map((run) => ({ agentSessionId: run.sessionId, taskKey: key })),
    );
  const earlier = attention.flatMap(({ result, agentSessionId, key }) =>
    result === "review" && agentSessionId ? { agentSessionId, taskKey: key } : [],
  );
  return [...latest, ...earlier];
}

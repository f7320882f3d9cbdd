import { useMemo } from "react";
import { usePath } from "./address";

/** The server writes some of these in its links: see `turnkeeper_protocol/console.py`. */
export const paths = {
  digest: "#/",
  sessions: "#/sessions",
  session: (id: string) => `#/sessions/${encodeURIComponent(id)}`,
  message: (id: string, seq: number, query?: string) =>
    `${paths.session(id)}?${new URLSearchParams({ at: String(seq), ...(query && { q: query }) })}`,
  changes: (id: string) => `${paths.session(id)}/changes`,
  reviews: "#/review",
  review: (sessionId: string) => `#/review/${encodeURIComponent(sessionId)}`,
  tasks: "#/tasks",
  tasksWith: (search: string) => `#/tasks?${new URLSearchParams({ search, archived: "yes" })}`,
  newTask: "#/new-task",
  task: (key: string) => `#/tasks/${encodeURIComponent(key)}`,
  editTask: (key: string) => `${paths.task(key)}/edit`,
  run: (key: string, id: string) => `${paths.task(key)}/runs/${id}`,
  search: "#/search",
  usage: "#/usage",
  settings: (tab = "") => `#/settings/${tab}`,
};

export function go(path: string): void {
  location.hash = path;
}

/** The parts of the address after `#/`. */
export function useRoute(): string[] {
  const path = usePath();
  return useMemo(() => {
    try {
      return path.split("/").slice(1).map(decodeURIComponent);
    } catch {
      return [path];
    }
  }, [path]);
}

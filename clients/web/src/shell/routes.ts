import { useMemo } from "react";
import { usePath } from "./address";

/** The server writes some of these in its links: see `turnkeeper_protocol/console.py`. */
export const paths = {
  digest: "#/",
  sessions: "#/sessions",
  session: (id: string) => `#/sessions/${encodeURIComponent(id)}`,
  changes: (id: string) => `${paths.session(id)}/changes`,
  reviews: "#/review",
  review: (sessionId: string) => `#/review/${encodeURIComponent(sessionId)}`,
  tasks: "#/tasks",
  newTask: "#/new-task",
  task: (key: string) => `#/tasks/${encodeURIComponent(key)}`,
  editTask: (key: string) => `${paths.task(key)}/edit`,
  run: (key: string, id: string) => `${paths.task(key)}/runs/${id}`,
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

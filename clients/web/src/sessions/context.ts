import { createContext, use } from "react";
import type { SessionStore } from "turnkeeper-client";

/** The part of a turn, or the waiting prompt, that the address points to. */
export interface Match {
  actionId: string;
  part: "prompt" | "reply" | "changes";
}

export interface OpenSession {
  store: SessionStore;
  canEdit: boolean;
  isOwner: boolean;
  /** False once its work has landed or was discarded, which leaves no files to undo in. */
  hasFolder: boolean;
  match?: Match;
}

export const SessionContext = createContext<OpenSession | undefined>(undefined);

export function useSession(): OpenSession {
  return use(SessionContext)!;
}

/** The attributes that mark an element as the match, or nothing if it is another. */
export function useMark(actionId: string, part: Match["part"]) {
  const { match } = useSession();
  const isMatch = match?.actionId === actionId && match.part === part;
  return isMatch ? ({ "aria-current": "location", tabIndex: -1 } as const) : undefined;
}

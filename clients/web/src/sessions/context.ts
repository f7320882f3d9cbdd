import { createContext, use } from "react";
import type { SessionStore } from "turnkeeper-client";

export interface OpenSession {
  store: SessionStore;
  canEdit: boolean;
  isOwner: boolean;
  /** False once its work has landed or was discarded, which leaves no files to undo in. */
  hasFolder: boolean;
}

export const SessionContext = createContext<OpenSession | undefined>(undefined);

export function useSession(): OpenSession {
  return use(SessionContext)!;
}

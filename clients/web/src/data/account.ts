import { createContext, use } from "react";
import type { Client, Principal, SessionListStore } from "turnkeeper-client";

export interface Account {
  client: Client;
  me: Principal;
  online: boolean;
  /** Everything but the runs of tasks. While it is followed, `session_state` arrives. */
  sessions: SessionListStore;
  signOut: () => void;
}

export const AccountContext = createContext<Account | undefined>(undefined);

export function useAccount(): Account {
  return use(AccountContext)!;
}

export function isPerson({ role }: Principal): boolean {
  return role === "admin" || role === "user";
}

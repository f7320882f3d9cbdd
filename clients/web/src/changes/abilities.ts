import type { SessionInfo } from "turnkeeper-client";
import { useQuery } from "../data/use-query";

/** What a session's harness offers. Each is undefined for a guest, who isn't told. */
export function useAbilities(session: SessionInfo) {
  const harness = useQuery("options.get", {}).data?.harnesses.find(
    ({ name }) => name === session.harness,
  );
  return {
    keepsChanges: harness?.can.includes("changes"),
    canLand: harness?.can.includes("land"),
    canPublish: harness?.workspaces.find(({ id }) => id === session.workspace)?.canPublish,
  };
}

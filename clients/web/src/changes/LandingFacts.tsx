import { GitBranch } from "lucide-react";
import type { Landing } from "turnkeeper-client";
import { revealedName } from "../text/untrusted";
import { Badge } from "../ui/Badge";
import { isSettled, LANDINGS } from "./landing";

/** Where a worktree's work is, for a row of facts. It names no branch that has gone. */
export function LandingFacts({ branch, landing }: { branch?: string; landing?: Landing }) {
  const { state, into, commit } = landing ?? {};
  return (
    <>
      {state && <Badge {...LANDINGS[state]} />}
      {branch && !isSettled(landing) && (
        <span>
          <GitBranch /> <GitName name={branch} />
          {into && (
            <>
              {" "}
              → <GitName name={into} />
            </>
          )}
        </span>
      )}
      {state === "landed" && into && (
        <span>
          in <GitName name={into} />
          {commit && (
            <>
              , as <GitName name={commit.slice(0, 10)} />
            </>
          )}
        </span>
      )}
    </>
  );
}

function GitName({ name }: { name: string }) {
  return <code dir="ltr">{revealedName(name)}</code>;
}

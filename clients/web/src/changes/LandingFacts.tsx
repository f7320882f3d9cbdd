import { GitBranch } from "lucide-react";
import type { Landing } from "turnkeeper-client";
import { revealedName } from "../text/untrusted";
import { Badge } from "../ui/Badge";
import { isSettled, LANDINGS } from "./landing";

interface Props {
  branch?: string;
  landing?: Landing;
}

/** Where a worktree's work is, for a row of facts. */
export function LandingFacts({ branch, landing }: Props) {
  const { state, into, commit } = landing ?? {};
  return (
    <>
      {state && <Badge {...LANDINGS[state]} />}
      <Branch branch={branch} landing={landing} />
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

/** The work's branch and its target. One that has gone isn't named. */
export function Branch({ branch, landing }: Props) {
  if (!branch || isSettled(landing)) return null;
  return (
    <span>
      <GitBranch /> <GitName name={branch} />
      {landing?.into && (
        <>
          {" "}
          → <GitName name={landing.into} />
        </>
      )}
    </span>
  );
}

function GitName({ name }: { name: string }) {
  return <code dir="ltr">{revealedName(name)}</code>;
}

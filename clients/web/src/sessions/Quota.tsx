import type { AgentQuota } from "turnkeeper-client";
import { RelativeTime } from "../ui/Time";

const NEARLY_ALL = 80;

/** How much of its subscription an agent has used, in each period that its service counts. */
export function QuotaWindows({ quota = [] }: Pick<AgentQuota, "quota">) {
  return quota.map(({ name, usedPercent, resetsAt }, index) => (
    <span key={index} className="quota-window">
      <meter aria-label={`Quota for ${name}`} max={100} high={NEARLY_ALL} value={usedPercent} />
      <span>
        {name}: {Math.floor(usedPercent)}% used
        {resetsAt && (
          <>
            , resets <RelativeTime at={resetsAt} />
          </>
        )}
      </span>
    </span>
  ));
}

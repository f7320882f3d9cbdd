import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { QuotaWindows } from "../sessions/Quota";
import { Time } from "../ui/Time";

/** The agents that have reported a quota, or are at a usage limit. */
export function Quotas() {
  const agents = useQuery("quota.list", {}, onTaskChange).data?.agents ?? [];
  if (agents.length === 0) return null;
  return (
    <ul className="list" aria-label="Quotas">
      {agents.map(({ harness, agentPreset, quota, limitedUntil }) => (
        <li key={`${harness}/${agentPreset}`}>
          <div className="grow">
            <div className="facts">
              <b>
                {agentPreset} on {harness}
              </b>
              {limitedUntil && (
                <span className="warn">
                  At its usage limit until <Time at={limitedUntil} />
                </span>
              )}
            </div>
            <div className="facts">
              <QuotaWindows quota={quota} />
            </div>
          </div>
        </li>
      ))}
    </ul>
  );
}

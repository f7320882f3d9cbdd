import type { TaskInfo } from "turnkeeper-client";
import { RelativeTime } from "../ui/Time";
import { cronInWords, WAITS } from "./status";

/** When a task runs next, or why it doesn't. */
export function NextRun({
  task: { cron, timezone, archivedAt, paused, waiting, nextRunAt, executions },
}: {
  task: TaskInfo;
}) {
  const blocker = archivedAt ? "Archived" : paused ? "Paused" : waiting && WAITS[waiting];
  const goesOnAt = executions.at(-1)?.cappedUntil ?? executions.at(-1)?.limitedUntil;
  const needsNobody = !archivedAt && !paused && (waiting === "after" || waiting === "usageLimit");
  return (
    <>
      <span>{cron ? `${cronInWords(cron)} (${timezone})` : "Once"}</span>
      {goesOnAt && (
        <span>
          goes on <RelativeTime at={goesOnAt} />
        </span>
      )}
      {blocker ? (
        <span className={needsNobody ? undefined : "warn"}>{blocker}</span>
      ) : (
        nextRunAt && (
          <span>
            next run <RelativeTime at={nextRunAt} />
          </span>
        )
      )}
    </>
  );
}

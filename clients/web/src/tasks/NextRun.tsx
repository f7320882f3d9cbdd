import type { TaskInfo } from "turnkeeper-client";
import { RelativeTime } from "../ui/Time";
import { cronInWords, WAITS } from "./status";

/** When a task runs next, or why it doesn't. */
export function NextRun({
  task: { cron, timezone, archivedAt, paused, waiting, nextRunAt },
}: {
  task: TaskInfo;
}) {
  const blocker = archivedAt ? "Archived" : paused ? "Paused" : waiting && WAITS[waiting];
  return (
    <>
      <span>{cron ? `${cronInWords(cron)} (${timezone})` : "Once"}</span>
      {blocker ? (
        <span className="warn">{blocker}</span>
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

import { Play } from "lucide-react";
import type { Waiting } from "turnkeeper-client";
import { ActionButton } from "../../ui/Button";
import { useSession } from "../context";
import { LimitNotice } from "../LimitNotice";
import { waitOf } from "../status";

export function WaitNotice({ waiting }: { waiting: Waiting }) {
  const { store, canEdit } = useSession();
  if (waiting.reason === "usageLimit")
    return <LimitNotice until={waiting.until} store={canEdit ? store : undefined} />;
  const { why, tone, isPause } = waitOf(waiting);
  // A failed turn's error stands in the transcript, right above.
  const isUnstarted = waiting.reason === "dispatchFailed";
  return (
    <div className={`notice ${tone}`} role="status">
      <p className="grow verbatim">
        {why} {isUnstarted && waiting.error}
      </p>
      {canEdit && (isPause || isUnstarted) && (
        <ActionButton icon={Play} run={() => store.call("queue.resume", {})}>
          {isPause ? "Resume" : "Try now"}
        </ActionButton>
      )}
    </div>
  );
}

import { Trash2 } from "lucide-react";
import { useState } from "react";
import type { SessionInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { inBatches, MOST_AT_ONCE } from "../data/batches";
import { counted } from "../text/wording";
import { useBatchReport } from "../ui/BatchReport";
import { ConfirmButton } from "../ui/Dialog";
import { Checkbox, toggled } from "../ui/Field";
import { nameOf } from "./status";

const idOf = ({ agentSessionId }: SessionInfo) => agentSessionId;
const isOwn = ({ level }: SessionInfo) => level === "owner";

/** The bar above a list of sessions, and the box in each row. Only a shown session can be chosen. */
export function useSelection(sessions: readonly SessionInfo[]) {
  const { client } = useAccount();
  const [ticked, setTicked] = useState<string[]>([]);
  const { report, notice } = useBatchReport("session");
  const own = sessions.filter(isOwn);
  const chosen = own.filter((each) => ticked.includes(idOf(each)));
  const busy = chosen.filter((each) => each.runningActionId || each.job || each.queued > 0).length;
  const open = chosen.filter(({ landing }) => landing?.state === "open").length;
  const remove = async () => {
    const results = await inBatches(chosen.map(idOf), MOST_AT_ONCE, (agentSessionIds) =>
      client.call("session.deleteMany", { agentSessionIds }),
    );
    setTicked([]);
    report(
      "Deleted",
      chosen.map((each, index) => ({ name: nameOf(each), error: results[index]?.error })),
    );
  };
  const label = `Delete ${counted(chosen.length, "session")}`;
  const bar = (
    <>
      {own.length > 0 && (
        <div className="row batch">
          <Checkbox
            value={chosen.length === own.length}
            onChange={(all) => setTicked(all ? own.map(idOf) : [])}
          >
            Select all shown
          </Checkbox>
          {chosen.length > 0 && (
            <ConfirmButton
              icon={Trash2}
              text={label}
              title={`${label}?`}
              confirmLabel="Delete"
              run={remove}
            >
              Their queues, logs and scratch folders are gone for good.
              {busy > 0 && ` This ends the running or waiting work of ${counted(busy, "session")}.`}
              {open > 0 &&
                ` The work of ${counted(open, "session")} hasn’t landed, and can then be reached only with git.`}
            </ConfirmButton>
          )}
        </div>
      )}
      {notice}
    </>
  );
  const boxFor = (session: SessionInfo) => (
    <Checkbox
      aria-label={`Select ${nameOf(session)}`}
      disabled={!isOwn(session)}
      value={chosen.includes(session)}
      onChange={(on) => setTicked(toggled(ticked, idOf(session), on))}
    />
  );
  return { bar, boxFor };
}

import { FileDiff, Redo2, Undo2 } from "lucide-react";
import { useState } from "react";
import type { Changes, Item } from "turnkeeper-client";
import { ChangeCautions, ChangeTotals, isUnchanged } from "../../changes/ChangeFacts";
import { DiffView } from "../../changes/diff/DiffView";
import { FileLabel } from "../../changes/FileLabel";
import { type Refusal, refusalOf, RefusalNotice } from "../../changes/RefusalNotice";
import { counted } from "../../text/wording";
import { Badge } from "../../ui/Badge";
import { ActionButton, Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useMark, useSession } from "../context";

const FILES_LISTED = 4;

/** What a turn changed, with the way to its diff and to take it back. */
export function TurnChanges({ actionId, changes, undoneBy }: Item & { changes: Changes }) {
  const { store, canEdit, hasFolder } = useSession();
  const [isOpen, setOpen] = useState(false);
  const [refused, setRefused] = useState<Refusal & { undoneBy?: string }>();
  const mark = useMark(actionId, "changes");
  if (isUnchanged(changes)) return null;

  const listed = mark ? changes.files : changes.files.slice(0, FILES_LISTED);
  const unlisted = changes.totalFiles - listed.length;
  const toggle = async () => {
    setRefused(undefined);
    await store
      .undo(undoneBy ?? actionId)
      .catch((error: Error) => setRefused({ ...refusalOf(error), undoneBy }));
  };
  return (
    <div className="turn-changes" role="group" aria-label="Changes" {...mark}>
      {changes.totalFiles > 0 && (
        <>
          <div className="row">
            <Button
              className="totals"
              tone="quiet"
              icon={FileDiff}
              title="Show the diff"
              onClick={() => setOpen(true)}
            >
              <ChangeTotals changes={changes} />
            </Button>
            <span className="grow" role="status">
              {undoneBy && <Badge label="Undone" tone="warn" />}
            </span>
            {canEdit && hasFolder && !changes.error && (
              <ActionButton tone="quiet" icon={undoneBy ? Redo2 : Undo2} run={toggle}>
                {undoneBy ? "Redo" : "Undo"}
              </ActionButton>
            )}
          </div>
          <ul className="files">
            {listed.map((file) => (
              <li key={file.path}>
                <FileLabel file={file} />
              </li>
            ))}
            {unlisted > 0 && <li className="hint">and {counted(unlisted, "more file")}</li>}
          </ul>
        </>
      )}
      <ChangeCautions changes={changes} />
      {refused && refused.undoneBy === undoneBy && (
        <RefusalNotice
          title={`Nothing was ${undoneBy ? "redone" : "undone"}.`}
          refusal={refused}
          advice={
            refused.reason === "conflict"
              ? "Undo the later turns that changed these files first, or ask the agent."
              : undefined
          }
          dismiss={() => setRefused(undefined)}
        />
      )}
      {isOpen && (
        <Dialog
          className="diff-dialog"
          title="What this turn changed"
          onClosed={() => setOpen(false)}
        >
          {() => (
            <div className="diff-scroller" role="region" aria-label="Diff" tabIndex={0}>
              <DiffView subject={{ agentSessionId: store.agentSessionId, actionId }} />
            </div>
          )}
        </Dialog>
      )}
    </div>
  );
}

import type { Changes } from "turnkeeper-client";
import { FileName } from "../text/FileName";
import { LineCounts } from "../text/LineCounts";
import { revealed } from "../text/untrusted";
import { counted, sentence } from "../text/wording";

/** Whether it is certain that nothing changed. */
export function isUnchanged({ totalFiles, skipped, error }: Changes): boolean {
  return !(totalFiles || skipped?.length || error);
}

export function ChangeTotals({ changes }: { changes: Changes }) {
  return (
    <span>
      {counted(changes.totalFiles, "file")} changed <LineCounts {...changes} />
    </span>
  );
}

/** In a few words, for a row of facts. */
export function ChangeFacts({ changes }: { changes?: Changes }) {
  if (!changes) return null;
  const { totalFiles, skipped = [], overlapped, error } = changes;
  return (
    <>
      {totalFiles > 0 && <ChangeTotals changes={changes} />}
      {skipped.length > 0 && <span className="warn">{skipped.length} skipped</span>}
      {overlapped && totalFiles > 0 && (
        <span className="warn">overlapped with another session</span>
      )}
      {error && (
        <span className="warn" title={revealed(sentence(error))}>
          no checkpoint
        </span>
      )}
    </>
  );
}

/** In full: what the diff doesn't show, or shows although it may be another's work. */
export function ChangeCautions({
  changes: { skipped = [], overlapped, error },
}: {
  changes: Changes;
}) {
  if (!(skipped.length || overlapped || error)) return null;
  return (
    <ul className="cautions warn" tabIndex={skipped.length > 3 ? 0 : undefined}>
      {error && (
        <li>
          There is no checkpoint, so files may have changed unseen. {revealed(sentence(error))}
        </li>
      )}
      {overlapped && (
        <li>Another session worked in this folder meanwhile. Its edits are here too.</li>
      )}
      {skipped.map(({ path, reason }) => (
        <li key={path}>
          <FileName path={path} /> changed, but can’t be shown or undone.{" "}
          {revealed(sentence(reason))}
        </li>
      ))}
    </ul>
  );
}

import { permissionsInWords } from "../sessions/PermissionsField";
import { listed } from "../text/wording";
import { Button } from "../ui/Button";
import { Notice } from "../ui/states";
import { offerUndo } from "../ui/Toasts";
import { PROTECTIONS } from "./CheckFields";
import { INTERRUPTIONS, LABELS, type TaskValues } from "./task-values";
import type { Name, TaskDraft } from "./use-task-draft";
import { MODES } from "./WhenFields";

/** Says that the form isn't showing what is saved, and where saving would undo a newer change. */
export function DraftNotices({ draft, saved }: { draft: TaskDraft; saved: TaskValues }) {
  return (
    <>
      {draft.restored.length > 0 && (
        <Notice tone="warn">
          <p className="grow">
            This form holds your unsaved changes from earlier, to{" "}
            {listed(draft.restored.map((name) => `“${LABELS[name]}”`))}.
          </p>
          <Button onClick={() => discardChanges(draft)}>Discard them</Button>
        </Notice>
      )}
      {draft.conflictsWith(saved).map((name) => (
        <div
          key={name}
          className="notice bad"
          role="group"
          aria-label={`Conflict in ${LABELS[name]}`}
        >
          <div className="stack grow">
            <p className="verbatim theirs" tabIndex={0}>
              Since your edit, “{LABELS[name]}” was changed to: <q>{inWords(saved, name)}</q>
            </p>
            <div className="row">
              <Button onClick={() => draft.keepTheirs(name)}>Keep that</Button>
              <Button onClick={() => draft.keepMine(name)}>Replace it with mine</Button>
            </div>
          </div>
        </div>
      ))}
    </>
  );
}

export function discardChanges(draft: TaskDraft): void {
  offerUndo("Discarded your changes.", draft.discard());
}

function inWords(values: TaskValues, name: Name): string {
  if (name === "permissions") return permissionsInWords(values.permissions ?? "ask");
  if (name === "mode") return new Map(MODES).get(values.mode) ?? "";
  if (name === "protection") return new Map(PROTECTIONS).get(values.protection) ?? "";
  if (name === "onInterrupt") return new Map(INTERRUPTIONS).get(values.onInterrupt) ?? "";
  if (name === "after") return listed(values.after) || "nothing";
  const value = values[name];
  return typeof value === "boolean" ? (value ? "on" : "off") : value || "nothing";
}

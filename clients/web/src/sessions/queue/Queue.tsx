import { useState } from "react";
import type { Item, Snapshot } from "turnkeeper-client";
import { useTabState, without } from "../../data/use-tab-state";
import { counted } from "../../text/wording";
import { ConfirmButton } from "../../ui/Dialog";
import { offerUndo, reporting } from "../../ui/Toasts";
import { useSession } from "../context";
import { type Edit, Editor } from "./Editor";
import { Entry } from "./Entry";
import { Sortable } from "./Sortable";

interface Move {
  actionId: string;
  beforeActionId?: string;
}

/** Edits are held here and not in their entries, which may start or go while someone types. */
export function Queue({ items, snapshot }: { items: Item[]; snapshot: Snapshot }) {
  const { store, canEdit } = useSession();
  const [edits, setEdits] = useTabState<Record<string, Edit>>(`edits/${store.agentSessionId}`, {});
  const [move, setMove] = useState<Move>();
  const setEdit = (id: string, edit?: Edit) =>
    setEdits((all) => (edit ? { ...all, [id]: edit } : without(all, id)));

  const shown = moved(items, move);
  const itemOf = new Map(shown.map((item) => [item.actionId, item]));
  const orphans = Object.keys(edits).filter((id) => !itemOf.has(id));
  if (shown.length + orphans.length === 0) return null;

  const queued = shown.filter(({ phase }) => phase === "queued");
  const reorder = (next: Move) => {
    setMove(next);
    const done = store.call("queue.move", next).then(() => store.refresh());
    void reporting(done).finally(() => setMove((now) => (now === next ? undefined : now)));
  };
  const ids = queued.map(({ actionId }) => actionId);
  const clear = async () => {
    await store.call("queue.clear", {});
    offerUndo(`Removed ${counted(queued.length, "waiting prompt")}.`, () =>
      store.putBack(queued, []),
    );
  };
  return (
    <section className="queue" aria-label="Queue">
      <div className="row">
        <h2 className="grow">Up next · {shown.length}</h2>
        {canEdit && queued.length > 1 && (
          <ConfirmButton
            tone="quiet"
            text="Clear"
            title="Clear the queue?"
            confirmLabel="Clear"
            run={clear}
          >
            This removes {counted(queued.length, "waiting prompt")}, whoever wrote them.
          </ConfirmButton>
        )}
      </div>
      <Sortable
        ids={ids}
        onMove={(actionId, beforeActionId) => reorder({ actionId, beforeActionId })}
      >
        <ol>
          {[...orphans, ...itemOf.keys()].map((id) => {
            const [item, edit] = [itemOf.get(id), edits[id]];
            if (edit)
              return (
                <Editor
                  key={id}
                  actionId={id}
                  item={item}
                  edit={edit}
                  onChange={(next) => setEdit(id, next)}
                />
              );
            const startEditing = ({ prompt: text, version, attachments }: Item) =>
              setEdit(id, { text, version, attachments });
            return (
              item && (
                <Entry
                  key={id}
                  item={item}
                  running={snapshot.running}
                  followers={ids.slice(ids.indexOf(id) + 1)}
                  onEdit={startEditing}
                />
              )
            );
          })}
        </ol>
      </Sortable>
    </section>
  );
}

/** Shows a move until the server has confirmed or refused it. */
function moved(items: Item[], move: Move | undefined): Item[] {
  const mover = items.find(({ actionId }) => actionId === move?.actionId);
  if (!mover) return items;
  const others = items.filter((item) => item !== mover);
  const place = others.findIndex(
    ({ actionId, phase }) => actionId === move?.beforeActionId || phase !== "queued",
  );
  return others.toSpliced(place < 0 ? others.length : place, 0, mover);
}

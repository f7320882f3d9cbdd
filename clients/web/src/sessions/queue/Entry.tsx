import { useSortable } from "@dnd-kit/sortable";
import { CSS } from "@dnd-kit/utilities";
import { FastForward, GripVertical, Merge, Pencil, X } from "lucide-react";
import type { Attachment, Item, RunningTurn } from "turnkeeper-client";
import { useAccount } from "../../data/account";
import { firstLine, sentence } from "../../text/wording";
import { ActionButton, Button } from "../../ui/Button";
import { ConfirmButton } from "../../ui/Dialog";
import { bringIntoView } from "../../ui/scroll";
import { offerUndo, reporting, toast } from "../../ui/Toasts";
import { Attachments } from "../Attachments";
import { useMark, useSession } from "../context";
import { EntryText } from "./EntryText";

const NAME_LENGTH = 50;

interface Props {
  item: Item;
  running: RunningTurn | undefined;
  /** The ids of the entries behind it. */
  followers: string[];
  onEdit: (item: Item) => void;
}

export function Entry({ item, running, followers, onEdit }: Props) {
  const { store, canEdit } = useSession();
  const { online } = useAccount();
  const { actionId, phase, kind, prompt } = item;
  const mark = useMark(actionId, "prompt");
  const isJoining = running?.injecting === actionId;
  const hasControls = canEdit && phase === "queued" && !isJoining;
  const {
    attributes,
    listeners,
    setNodeRef,
    setActivatorNodeRef,
    transform,
    transition,
    isDragging,
  } = useSortable({ id: actionId, disabled: !hasControls || !online });
  const style = {
    transform: CSS.Translate.toString(transform && { ...transform, x: 0 }),
    transition,
  };

  const name = kind === "compact" ? "Compact the context" : firstLine(prompt, NAME_LENGTH);
  const remove = async () => {
    if (await store.remove(actionId))
      offerUndo(`Removed “${name}”.`, () => store.putBack([item], followers));
    else toast("That prompt had already left the queue.");
  };
  const discard = () => {
    store.dismiss(actionId);
    offerUndo(`Discarded “${name}”.`, () => onEdit(item));
  };
  const detach = async (file: Attachment) => {
    const attach = (attachments: Attachment[], expectedVersion: number) =>
      store.call("queue.edit", { actionId, prompt, attachments, expectedVersion });
    await attach(
      item.attachments.filter((each) => each !== file),
      item.version,
    );
    offerUndo(`Removed ${file.name}.`, () => attach([...item.attachments], item.version + 1));
  };
  const inject = async () => {
    const { injected, why } = await store.inject(actionId);
    if (!injected) toast(`It stays in the queue: ${why}.`);
  };
  const reword = () => {
    onEdit(item);
    store.dismiss(actionId);
  };
  return (
    <li
      ref={setNodeRef}
      style={style}
      className={`entry ${phase} ${isDragging ? "lifted" : ""}`}
      {...mark}
    >
      {hasControls && (
        <Button
          ref={setActivatorNodeRef}
          className="handle"
          icon={GripVertical}
          label="Reorder"
          {...attributes}
          {...listeners}
        />
      )}
      <div className="entry-body">
        {kind === "compact" ? (
          <p className="entry-text">
            <i>{name}</i>
          </p>
        ) : (
          <EntryText text={prompt} isMatch={!!mark} />
        )}
        {item.continues && <p className="hint">continues after a usage limit</p>}
        <Attachments
          attachments={item.attachments}
          onRemove={hasControls && online ? (file) => void reporting(detach(file)) : undefined}
        />
        {phase === "refused" && (
          <p ref={bringIntoView} className="bad" role="alert">
            Not queued. {sentence(item.error ?? "")}
          </p>
        )}
      </div>
      <div className="facts">
        <span>{item.actorUserId ?? "Turnkeeper"}</span>
        {item.version > 0 && <span>edited</span>}
        {phase === "pending" && <span>{online ? "sending…" : "not sent yet"}</span>}
        {isJoining && <span>joining the running turn…</span>}
      </div>
      {hasControls && (
        <div className="entry-controls">
          {kind === "prompt" && (
            <Button icon={Pencil} label="Edit" data-edits={actionId} onClick={() => onEdit(item)} />
          )}
          {kind === "prompt" && running?.canInject && (
            <ActionButton icon={Merge} label="Add to the running turn" run={inject} />
          )}
          <ConfirmButton
            icon={FastForward}
            label="Steer"
            title="Run this now?"
            confirmLabel="Steer"
            run={() => store.call("queue.steer", { actionId })}
          >
            “{name}” goes first.{" "}
            {running && "The running turn is cancelled, and its work may be left half done. "}
            Any pause is lifted.
          </ConfirmButton>
          <ActionButton icon={X} label="Remove" run={remove} />
        </div>
      )}
      {phase === "refused" && (
        <div className="entry-controls">
          <Button icon={Pencil} label="Edit" onClick={reword} />
          <Button icon={X} label="Discard" onClick={discard} />
        </div>
      )}
    </li>
  );
}

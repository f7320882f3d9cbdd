import { useRef } from "react";
import { flushSync } from "react-dom";
import { type Attachment, type Item, TurnkeeperError } from "turnkeeper-client";
import { listed } from "../../text/wording";
import { Button } from "../../ui/Button";
import { Form } from "../../ui/Form";
import { Notice } from "../../ui/states";
import { offerUndo } from "../../ui/Toasts";
import { Attachments } from "../Attachments";
import { isSendKey } from "../Composer";
import { useSession } from "../context";
import { useHold } from "./use-hold";

export interface Edit {
  text: string;
  /** The version of the entry that the text started from. */
  version: number;
  attachments: readonly Attachment[];
}

interface Props {
  actionId: string;
  /** Undefined once the entry has left the queue. */
  item: Item | undefined;
  edit: Edit;
  onChange: (edit: Edit | undefined) => void;
}

function hasSameFiles(item: Item, edit: Edit): boolean {
  const [theirs, mine] = [item, edit].map((each) => each.attachments.map(({ uri }) => uri).join());
  return theirs === mine;
}

function saysTheSame(item: Item, edit: Edit): boolean {
  return item.prompt === edit.text && hasSameFiles(item, edit);
}

export function Editor({ actionId, item, edit, onChange }: Props) {
  const { store } = useSession();
  const box = useRef<HTMLTextAreaElement>(null);
  useHold(store, item);
  const isOvertaken =
    item !== undefined && item.version !== edit.version && !saysTheSame(item, edit);

  const close = () => {
    flushSync(() => onChange(undefined));
    document.querySelector<HTMLElement>(`[data-edits="${actionId}"]`)?.focus();
  };
  const cancel = () => {
    close();
    if (item?.prompt !== edit.text) offerUndo("Discarded your edit.", () => onChange(edit));
  };
  const save = async () => {
    const saved = box.current?.value;
    try {
      // Whatever version is on screen has been seen, since a newer one is shown above the button.
      if (item)
        await store.call("queue.edit", {
          actionId,
          prompt: edit.text,
          attachments: [...edit.attachments],
          expectedVersion: item.version,
        });
      else store.send(edit.text, [...edit.attachments]);
      // On a slow line, more may have been typed meanwhile.
      if (box.current?.value === saved) close();
    } catch (error) {
      const isShownAbove =
        error instanceof TurnkeeperError &&
        ["not_queued", "version_conflict"].includes(error.reason);
      if (!isShownAbove) throw error;
    }
  };
  return (
    <li className="editor">
      <Form
        submit={save}
        submitLabel={
          !item ? "Queue as a new prompt" : isOvertaken ? "Replace it with mine" : "Save"
        }
        otherButtons={
          <Button onClick={cancel}>{item && !isOvertaken ? "Cancel" : "Discard mine"}</Button>
        }
      >
        <textarea
          ref={box}
          required
          autoFocus
          aria-label="Edit the prompt"
          value={edit.text}
          onFocus={({ target }) =>
            target.selectionEnd === 0 &&
            target.setSelectionRange(edit.text.length, edit.text.length)
          }
          onChange={(event) => onChange({ ...edit, text: event.target.value })}
          onKeyDown={(event) => {
            // A key pressed in haste neither overwrites someone's text nor drops one's own.
            if (!item || isOvertaken || event.nativeEvent.isComposing) return;
            if (event.key === "Escape") cancel();
            if (!isSendKey(event)) return;
            event.preventDefault();
            event.currentTarget.form?.requestSubmit();
          }}
        />
        <Attachments
          attachments={edit.attachments}
          onRemove={(file) =>
            onChange({ ...edit, attachments: edit.attachments.filter((each) => each !== file) })
          }
        />
        {!item && (
          <Notice tone="warn">
            This prompt isn’t in the queue any more. Your text is kept here.
          </Notice>
        )}
        {isOvertaken && (
          <Notice tone="warn">
            <p className="verbatim">
              {item.actorUserId} has changed it meanwhile, to: <q>{item.prompt}</q>
              {!hasSameFiles(item, edit) &&
                `, with ${listed(item.attachments.map(({ name }) => name)) || "no files"}`}
            </p>
          </Notice>
        )}
      </Form>
    </li>
  );
}

import { ArrowUp, ListPlus, Paperclip, Pause, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useRef } from "react";
import type { Attachment, Snapshot } from "turnkeeper-client";
import { useTabState } from "../data/use-tab-state";
import { listed } from "../text/wording";
import { ActionButton, Button } from "../ui/Button";
import { Notice } from "../ui/states";
import { offerUndo } from "../ui/Toasts";
import { Attachments } from "./Attachments";
import { useSession } from "./context";
import { waitOf } from "./status";
import { useUploads } from "./use-uploads";

const hasKeyboard = matchMedia("(pointer: fine)").matches;

/** On a phone, Enter is the only way to a new line. During IME input, it picks a word. */
export function isSendKey({ key, shiftKey, nativeEvent }: KeyboardEvent): boolean {
  return key === "Enter" && hasKeyboard && !shiftKey && !nativeEvent.isComposing;
}

interface Props {
  snapshot: Snapshot;
  onSend: (prompt: string, attachments: Attachment[]) => void;
  children: ReactNode;
}

export function Composer({ snapshot: { running, entries, waiting }, onSend, children }: Props) {
  const { store } = useSession();
  const [draft, setDraft] = useTabState(`draft/${store.agentSessionId}`, "");
  const { files, setFiles, attach, uploading, cutOff, forgetCutOff } = useUploads();
  const picker = useRef<HTMLInputElement>(null);
  const canSend = !!draft.trim() && uploading.length === 0;
  const box = useRef<HTMLTextAreaElement>(null);
  const willWait = !!running || !!waiting || entries.length > 0;
  const isPaused = !!waiting && waitOf(waiting).isPause;

  const send = () => {
    if (!canSend) return;
    onSend(draft, files);
    setFiles([]);
    setDraft("");
    forgetCutOff();
    box.current?.focus();
  };
  const detach = (file: Attachment) => {
    setFiles(files.filter((each) => each !== file));
    offerUndo(`Removed ${file.name}.`, () => setFiles((all) => [...all, file]));
  };
  return (
    <div className="composer">
      <Attachments attachments={files} onRemove={detach} />
      {uploading.length > 0 && (
        <p className="hint" role="status">
          Uploading {listed(uploading)}…
        </p>
      )}
      {cutOff.length > 0 && (
        <Notice tone="warn">
          <p className="grow">A reload cut off the upload of {listed(cutOff)}. Attach it again.</p>
          <Button onClick={forgetCutOff}>Dismiss</Button>
        </Notice>
      )}
      <textarea
        ref={box}
        rows={2}
        autoFocus={hasKeyboard}
        aria-label="Prompt"
        placeholder={willWait ? "Add a prompt to the queue" : "What should the agent do?"}
        value={draft}
        onChange={({ target }) => {
          setDraft(target.value);
          if (target.value && !willWait) store.prepare();
        }}
        onPaste={({ clipboardData }) => {
          // Text from an office program comes with a picture of itself.
          if (!clipboardData.types.includes("text/html") || !clipboardData.getData("text/plain"))
            attach(clipboardData.files);
        }}
        onKeyDown={(event) => {
          if (!isSendKey(event)) return;
          event.preventDefault();
          send();
        }}
      />
      <div className="row">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ target }) => {
            attach(target.files);
            target.value = "";
          }}
        />
        <Button icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        <div className="row grow">{children}</div>
        {!isPaused && (
          <ActionButton
            icon={Pause}
            label="Pause the queue"
            run={() => store.call("queue.pause", {})}
          />
        )}
        {running && (
          <ActionButton
            icon={Square}
            className={running.cancelling ? "stop stopping" : "stop"}
            run={() =>
              store.call("session.control", { type: "stop", expectedActionId: running.actionId })
            }
          >
            {running.cancelling ? "Stopping…" : "Stop"}
          </ActionButton>
        )}
        <Button
          tone="primary"
          icon={willWait ? ListPlus : ArrowUp}
          disabled={!canSend}
          onClick={send}
        >
          {willWait ? "Queue" : "Send"}
        </Button>
      </div>
    </div>
  );
}

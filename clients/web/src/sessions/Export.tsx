import { Download, LoaderCircle } from "lucide-react";
import { useState } from "react";
import { credentialsIn, stored } from "../shell/credentials";
import { messageOf } from "../text/refusals";
import { ActionButton } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { saveFile } from "../ui/save-file";
import { Notice } from "../ui/states";
import { useSession } from "./context";

const FORMATS = [
  { format: "markdown", label: "Markdown", ending: "md" },
  { format: "json", label: "JSON", ending: "json" },
];

/** For someone who may only watch, and so has no settings to find the buttons in. */
export function ExportDialogButton() {
  return (
    <DialogButton icon={Download} label="Export" title="Export this session">
      {() => <ExportButtons />}
    </DialogButton>
  );
}

export function ExportButtons() {
  const { agentSessionId } = useSession().store;
  const [running, setRunning] = useState(0);
  const [problem, setProblem] = useState<string>();
  const save = async (format: string, ending: string) => {
    setProblem(undefined);
    setRunning((count) => count + 1);
    await exported(agentSessionId, format)
      .then((file) => saveFile(file, `session-${agentSessionId}.${ending}`))
      .catch((error: Error) => setProblem(messageOf(error)));
    setRunning((count) => count - 1);
  };
  return (
    <>
      <div className="row">
        {FORMATS.map(({ format, label, ending }) => (
          <ActionButton key={format} icon={Download} run={() => save(format, ending)}>
            Export as {label}
          </ActionButton>
        ))}
        <span className="hint" role="status">
          {running > 0 && (
            <>
              <LoaderCircle className="spinning" /> Exporting…
            </>
          )}
        </span>
      </div>
      {problem && <Notice tone="bad">Nothing was saved. {problem}</Notice>}
    </>
  );
}

/** A link couldn't carry the token. And this way, a download that breaks off leaves no file. */
async function exported(agentSessionId: string, format: string): Promise<Blob> {
  const response = await fetch(`agent-sessions/${agentSessionId}/export?format=${format}`, {
    headers: { authorization: `Bearer ${credentialsIn(stored())?.token}` },
  }).catch(brokenOff);
  if (response.ok) return response.blob().catch(brokenOff);
  // A proxy's refusal isn't the server's JSON.
  const refusal = (await response.json().catch(() => ({}))) as { error?: { message?: string } };
  throw new Error(refusal.error?.message ?? `the server answered with status ${response.status}`);
}

function brokenOff(): never {
  throw new Error("the download broke off");
}

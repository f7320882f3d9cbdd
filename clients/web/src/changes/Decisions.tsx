import { GitMerge, Trash2, Upload } from "lucide-react";
import { useState } from "react";
import type { SessionInfo } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { CancelButton, ConfirmButton, DialogButton } from "../ui/Dialog";
import { Field, Input } from "../ui/Field";
import { Form } from "../ui/Form";
import { FieldError } from "../ui/problems";
import { useAbilities } from "./abilities";
import { isSettled } from "./landing";
import { type Decision, useOutcome } from "./outcomes";

/** Land, Publish and Discard, for the owner. `WorkNotices` shows how they came out. */
export function Decisions({ session }: { session: SessionInfo }) {
  const { me, online } = useAccount();
  const { landing, level, job, runningActionId } = session;
  const { canLand, canPublish } = useAbilities(session);
  const { decide } = useOutcome(session);
  // Its empty worktree was pruned.
  if (!session.branch) return null;
  if (!landing || isSettled(landing) || !canLand || level !== "owner" || !isPerson(me)) return null;

  const disabled = !online || !!job || !!runningActionId;
  const hasWork = landing.state !== "empty";
  // A dialog closes at once, so that the job can be watched and stopped.
  const begin = (decision: Decision) => () => Promise.resolve(decide(decision));
  return (
    <div className="row decisions">
      {hasWork && (
        <DialogButton
          tone="primary"
          icon={GitMerge}
          text="Land"
          title="Land this work"
          disabled={disabled}
        >
          {(close) => (
            <LandForm
              session={session}
              close={close}
              land={(into, message) => decide("land", { into, message })}
            />
          )}
        </DialogButton>
      )}
      {hasWork && canPublish && (
        <ConfirmButton
          icon={Upload}
          text="Publish"
          title="Publish this work?"
          confirmLabel="Publish"
          confirmTone="primary"
          disabled={disabled}
          run={begin("publish")}
        >
          The workspace’s publish command runs in the worktree. It may push the branch, or open a
          pull request.
        </ConfirmButton>
      )}
      <ConfirmButton
        icon={Trash2}
        text="Discard"
        title="Discard this work?"
        confirmLabel="Discard"
        disabled={disabled}
        run={begin("discard")}
      >
        Its worktree and its branch are removed. You can get the work back for 30 days.
      </ConfirmButton>
    </div>
  );
}

interface LandProps {
  session: SessionInfo;
  land: (into: string, message?: string) => void;
  close: () => void;
}

function LandForm({ session: { landing, taskKey }, land, close }: LandProps) {
  const [into, setInto] = useState(landing?.into ?? "");
  const [message, setMessage] = useState("");
  const submit = () => {
    if (!/^[^\s-]\S*$/.test(into.trim()))
      return Promise.reject(new FieldError(new Map([["into", "must be the name of a branch"]])));
    land(into.trim(), message.trim() || undefined);
    return Promise.resolve(close());
  };
  return (
    <Form submit={submit} submitLabel="Land" otherButtons={<CancelButton close={close} />}>
      <p>
        {taskKey === undefined
          ? "The work is merged into the branch, and its worktree is removed."
          : "The work is merged aside. If the task has a check, the branch moves only once the merged commit passes it."}
      </p>
      <Field label="Into" name="into">
        <Input
          required
          className="mono"
          autoCapitalize="none"
          maxLength={200}
          value={into}
          onChange={setInto}
        />
      </Field>
      <Field label="Commit message" name="message" hint="Without one, it is made from the title.">
        <textarea value={message} onChange={(event) => setMessage(event.target.value)} />
      </Field>
    </Form>
  );
}

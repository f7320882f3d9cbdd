import { SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import type { SessionDetail, SessionUpdate } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { go, paths } from "../shell/routes";
import { ActionButton } from "../ui/Button";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { useSession } from "./context";
import { ExportButtons } from "./Export";
import { AgentOptions } from "./ModelPicker";
import { PermissionsField } from "./PermissionsField";
import { UnaskedNotice } from "./UnaskedNotice";

interface Props {
  detail: SessionDetail;
  reload: () => void;
}

export function SessionSettings(props: Props) {
  return (
    <DialogButton icon={SlidersHorizontal} label="Session settings" title="Session settings">
      {(close) => <Settings {...props} close={close} />}
    </DialogButton>
  );
}

function Settings({ detail, reload, close }: Props & { close: () => void }) {
  const { store } = useSession();
  const { me } = useAccount();
  const isOwnerInPerson = detail.level === "owner" && isPerson(me);
  // Only what was touched is sent, so that saving doesn't undo someone else's change.
  const [changes, setChanges] = useState<Omit<SessionUpdate, "agentSessionId">>({});
  const { title = "", permissions, onFailure } = { ...detail, ...changes };
  const change = (fields: typeof changes) => setChanges({ ...changes, ...fields });
  // The title may be the agent's or the first prompt's, and sending it back would fix it for good.
  const [firstTitle] = useState(detail.title);
  const isRenamed = ![firstTitle, detail.title].includes(title.trim());
  const update = { ...changes, title: isRenamed ? changes.title?.trim() : undefined };
  return (
    <>
      <Form
        submit={() => store.call("session.update", update).then(reload).then(close)}
        submitLabel="Save"
      >
        <Field
          label="Title"
          name="title"
          hint="Without one, the agent or the first prompt names it."
        >
          <Input maxLength={200} value={title} onChange={(title) => change({ title })} />
        </Field>
        {isOwnerInPerson && (
          <PermissionsField
            value={permissions}
            onChange={(permissions) => change({ permissions })}
          />
        )}
        {detail.mayActUnasked && <UnaskedNotice why={detail.mayActUnasked} />}
        <Field label="When a turn fails">
          <Select
            value={onFailure}
            onChange={(onFailure) => change({ onFailure })}
            choices={[
              ["pause", "Pause the queue"],
              ["continue", "Go on with the next prompt"],
            ]}
          />
        </Field>
      </Form>
      <hr />
      {isOwnerInPerson && <AgentOptions detail={detail} reload={reload} />}
      <ExportButtons />
      <div className="row">
        <ActionButton run={() => store.call("session.control", { type: "compact" }).then(close)}>
          Compact the context
        </ActionButton>
        {detail.level === "owner" && (
          <ConfirmButton
            text="Delete the session"
            title="Delete this session?"
            confirmLabel="Delete"
            run={() => store.call("session.delete", {}).then(() => go(paths.sessions))}
          >
            Its running turn is cancelled, and its queue, transcript and scratch folder are gone for
            good.
          </ConfirmButton>
        )}
      </div>
    </>
  );
}

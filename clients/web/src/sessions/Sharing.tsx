import { Users, X } from "lucide-react";
import { useState } from "react";
import type { Person, SessionDetail, SessionGrant } from "turnkeeper-client";
import { ActionButton } from "../ui/Button";
import { DialogButton } from "../ui/Dialog";
import { Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Notice } from "../ui/states";
import { useSession } from "./context";

interface Props {
  detail: SessionDetail;
  reload: () => void;
}

export function Sharing(props: Props) {
  return (
    <DialogButton icon={Users} label="Share" title="Share this session">
      {() => <Grants {...props} />}
    </DialogButton>
  );
}

function accessOf({ name, level, role, revoked }: Person, owner: string): string {
  if (name === owner) return revoked ? "owner, revoked: no access" : "owner";
  if (revoked) return "revoked: no access";
  return role === "admin" ? "admin: full access" : `can ${level}`;
}

function Grants({ detail, reload }: Props) {
  const { store } = useSession();
  const [name, setName] = useState("");
  const [level, setLevel] = useState<SessionGrant["level"]>("view");
  const grant = (name: string, level: SessionGrant["level"]) =>
    store.call("session.grant", { name, level }).then(reload);
  // A toast's Undo would be out of reach behind the dialog.
  const [removed, setRemoved] = useState<Person[]>([]);
  const remove = async (person: Person) => {
    await grant(person.name, "none");
    setRemoved((all) => [...all.filter(({ name }) => name !== person.name), person]);
  };
  const undoable = removed.filter(
    ({ name, revoked }) => !revoked && !detail.people.some((each) => each.name === name),
  );
  return (
    <>
      <ul className="list compact" aria-label="People with access">
        {detail.people.map((person) => (
          <li key={person.name}>
            <span className="grow">{person.name}</span>
            <span className="hint">{accessOf(person, detail.owner)}</span>
            {person.name !== detail.owner && (
              <ActionButton
                icon={X}
                label={`Stop sharing with ${person.name}`}
                run={() => remove(person)}
              />
            )}
          </li>
        ))}
      </ul>
      {undoable.map(({ name, level }) => (
        <Notice key={name} tone="plain">
          <p className="grow">Stopped sharing with {name}.</p>
          <ActionButton run={() => grant(name, level === "view" ? "view" : "edit")}>
            Undo
          </ActionButton>
        </Notice>
      ))}
      <p className="hint">Admins have full access to every session, whether it is shared or not.</p>
      <Form submit={() => grant(name.trim(), level).then(() => setName(""))} submitLabel="Share">
        <div className="columns">
          <Field label="Name" name="name" refusals={["not_found", "invalid_params"]}>
            <Input required autoCapitalize="none" value={name} onChange={setName} />
          </Field>
          <Field label="Access">
            <Select
              value={level}
              onChange={setLevel}
              choices={[
                ["view", "Can view"],
                ["edit", "Can edit"],
              ]}
            />
          </Field>
        </div>
        {level === "edit" && (
          <Notice tone="warn">
            Whoever can edit can run commands on {detail.harness}, through the agent.
          </Notice>
        )}
      </Form>
    </>
  );
}

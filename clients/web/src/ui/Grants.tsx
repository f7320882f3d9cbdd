import { X } from "lucide-react";
import { useState } from "react";
import type { Person, SessionGrant } from "turnkeeper-client";
import { ActionButton } from "./Button";
import { Field, Input, Select } from "./Field";
import { Form } from "./Form";
import { Notice } from "./states";

type Grantee = Pick<Person, "name" | "level"> & Partial<Person>;

interface Props {
  what: "session" | "task";
  owner: string;
  harness: string;
  people: Grantee[];
  grant: (name: string, level: SessionGrant["level"]) => Promise<unknown>;
}

function accessOf({ name, level, role, revoked }: Grantee, owner: string): string {
  if (name === owner) return revoked ? "owner, revoked: no access" : "owner";
  if (revoked) return "revoked: no access";
  return role === "admin" ? "admin: full access" : `can ${level}`;
}

/** Who has access, with a form to share. */
export function Grants({ what, owner, harness, people, grant }: Props) {
  const [name, setName] = useState("");
  const [level, setLevel] = useState<SessionGrant["level"]>("view");
  // A toast's Undo would be out of reach behind the dialog.
  const [removed, setRemoved] = useState<Grantee[]>([]);
  const remove = async (person: Grantee) => {
    await grant(person.name, "none");
    setRemoved((all) => [...all.filter(({ name }) => name !== person.name), person]);
  };
  const undoable = removed.filter(
    ({ name, revoked }) => !revoked && !people.some((each) => each.name === name),
  );
  return (
    <>
      <ul className="list compact" aria-label="People with access">
        {people.map((person) => (
          <li key={person.name}>
            <span className="grow">{person.name}</span>
            <span className="hint">{accessOf(person, owner)}</span>
            {person.name !== owner && (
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
      <p className="hint">Admins have full access to every {what}, whether it is shared or not.</p>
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
            Whoever can edit can run commands on {harness}, through the agent.
          </Notice>
        )}
      </Form>
    </>
  );
}

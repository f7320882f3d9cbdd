import { Plus } from "lucide-react";
import { useState } from "react";
import type { Client, TokenCreate, TokenHolder } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { loadPages, LONGEST_PAGE, useLoaded, usePages } from "../data/use-query";
import { counted } from "../text/wording";
import { Badge } from "../ui/Badge";
import { ActionButton } from "../ui/Button";
import { Secret } from "../ui/Copy";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Section } from "../ui/Page";
import { Await, More, Notice } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { toast } from "../ui/Toasts";

const ROLES = [
  ["user", "User: a person"],
  ["admin", "Admin: a person who may do everything"],
  ["bot", "Bot: a program that queues work"],
  ["harness", "Harness: a program that runs agents"],
] as const;

export function Tokens() {
  const query = usePages("token.list", {});
  const newToken = (
    <DialogButton icon={Plus} text="New token" title="New token">
      {() => <NewToken onCreated={query.reload} />}
    </DialogButton>
  );
  return (
    <Section title="Tokens" actions={newToken}>
      <Await query={query}>
        {(pages) => (
          <ul className="list">
            {pages
              .flatMap((page) => page.tokens)
              .map((each) => (
                <TokenRow key={each.name} holder={each} onChanged={query.reload} />
              ))}
          </ul>
        )}
      </Await>
      <More loadMore={query.loadMore} />
    </Section>
  );
}

function TokenRow({
  holder: { name, role, actsFor, tokens, suspended = 0, createdAt },
  onChanged,
}: {
  holder: TokenHolder;
  onChanged: () => void;
}) {
  const { client, me } = useAccount();
  const revoke = async () => {
    const { runs = 0, turns = 0, prompts = 0 } = await client.call("token.revoke", { name });
    const stopped = `${counted(runs, "run")} and ${counted(turns, "running turn")}`;
    toast(`Stopped ${stopped}, and removed ${counted(prompts, "waiting prompt")}.`);
    onChanged();
  };
  return (
    <li>
      <div className="grow">
        <p className="strong">{name}</p>
        <div className="facts">
          <span>{actsFor ? `${role} of ${actsFor}` : role}</span>
          <span>{counted(tokens, "token")}</span>
          {suspended > 0 && <span>{suspended} suspended by a restore</span>}
          <span>
            added <RelativeTime at={createdAt} />
          </span>
        </div>
      </div>
      {suspended > 0 && (
        <ActionButton run={() => client.call("token.reinstate", { name }).then(onChanged)}>
          Reinstate
        </ActionButton>
      )}
      {tokens + suspended === 0 ? (
        <Badge label="Revoked" tone="plain" />
      ) : (
        <ConfirmButton text="Revoke" title={`Revoke ${name}?`} confirmLabel="Revoke" run={revoke}>
          Every token of {name} and of their bots ends now. Their runs and turns are stopped, their
          waiting prompts are removed, and their tasks are paused.
          {name === me.name &&
            " That is you: you will be signed out everywhere, the command line included."}
        </ConfirmButton>
      )}
    </li>
  );
}

async function loadHolders(client: Client): Promise<TokenHolder[]> {
  const pages = await loadPages(client, "token.list", { limit: LONGEST_PAGE });
  return pages.flatMap((page) => page.tokens);
}

function NewToken({ onCreated }: { onCreated: () => void }) {
  return (
    <Await query={useLoaded(loadHolders)}>
      {(holders) => <TokenForm holders={holders} onCreated={onCreated} />}
    </Await>
  );
}

function TokenForm({ holders, onCreated }: { holders: TokenHolder[]; onCreated: () => void }) {
  const { client } = useAccount();
  const [name, setName] = useState("");
  const [chosenRole, setRole] = useState<TokenCreate["role"]>("user");
  const [typedPerson, setActsFor] = useState("");
  const known = holders.find((each) => each.name === name.trim());
  const role = known?.role ?? chosenRole;
  const actsFor = known ? (known.actsFor ?? "") : typedPerson;
  const [token, setToken] = useState<string>();
  const create = async () => {
    const person = (role === "bot" && actsFor.trim()) || undefined;
    setToken(
      (await client.call("token.create", { name: name.trim(), role, actsFor: person })).token,
    );
    onCreated();
  };
  if (token)
    return (
      <>
        <p>Copy it now: it is shown only this once.</p>
        <Secret value={token} />
      </>
    );
  return (
    <Form submit={create} submitLabel={known ? `Add a token for ${known.name}` : "Create"}>
      <Field label="Name" name="name" refusals={["id_conflict"]}>
        <Input required autoCapitalize="none" value={name} onChange={setName} />
      </Field>
      {known && (
        <Notice tone="warn">
          <p>
            The name {known.name}{" "}
            {known.revokedAt ? "was revoked, and this brings it back" : "exists already"}. It keeps
            its role, its sessions, its tasks and all that is shared with it, and whoever has the
            new token gets them. For someone else, choose another name.
          </p>
        </Notice>
      )}
      <Field label="Role" name="role">
        <Select disabled={!!known} value={role} choices={ROLES} onChange={setRole} />
      </Field>
      {role === "bot" && (
        <Field
          label="Acts for"
          name="actsFor"
          refusals={["not_found"]}
          hint="Optional. The bot gets this person’s sessions and tasks."
        >
          <Input autoCapitalize="none" disabled={!!known} value={actsFor} onChange={setActsFor} />
        </Field>
      )}
    </Form>
  );
}

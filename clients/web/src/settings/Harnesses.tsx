import { FolderPlus, Trash2 } from "lucide-react";
import { useState } from "react";
import type { HarnessInfo } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { NoHarness } from "../sessions/PlaceFields";
import { counted } from "../text/wording";
import { Badge } from "../ui/Badge";
import { ConfirmButton, DialogButton } from "../ui/Dialog";
import { Field, Input } from "../ui/Field";
import { Form } from "../ui/Form";
import { Section } from "../ui/Page";
import { Await } from "../ui/states";

export function Harnesses() {
  const { me } = useAccount();
  const query = useQuery("options.get", {}, onInterval);
  const addWorkspace = me.role === "admin" && (
    <DialogButton icon={FolderPlus} text="Add a workspace" title="Add a workspace">
      {(close) => <WorkspaceForm onAdded={() => [query.reload(), close()]} />}
    </DialogButton>
  );
  return (
    <Section title="Harnesses" actions={addWorkspace}>
      <Await query={query}>
        {({ harnesses }) =>
          harnesses.length > 0 ? (
            harnesses.map((each) => <Harness key={each.name} {...each} onChange={query.reload} />)
          ) : (
            <NoHarness />
          )
        }
      </Await>
    </Section>
  );
}

function Harness({ onChange, ...harness }: HarnessInfo & { onChange: () => void }) {
  const { name, online, capacity, agents, workspaces, addedWorkspaces = [] } = harness;
  const { client, me } = useAccount();
  return (
    <div className="card stack">
      <div className="row">
        <h3 className="grow">{name}</h3>
        {online ? <Badge label="Online" tone="good" /> : <Badge label="Offline" tone="warn" />}
      </div>
      <dl className="terms">
        <div>
          <dt>Room for</dt>
          <dd>{counted(capacity, "turn")} at once</dd>
        </div>
        <div>
          <dt>Agents</dt>
          <dd>{agents.map((each) => each.name ?? each.id).join(", ")}</dd>
        </div>
        <div>
          <dt>Workspaces</dt>
          <dd>
            {workspaces.length === 0
              ? "Only scratch folders"
              : workspaces.map(({ id, path }) => (
                  <div key={id} className="row">
                    <p className="grow">
                      {id} {path && <code>{path}</code>}
                    </p>
                    {me.role === "admin" && addedWorkspaces.includes(id) && (
                      <ConfirmButton
                        icon={Trash2}
                        label={`Remove ${id}`}
                        title={`Remove the workspace ${id}?`}
                        confirmLabel="Remove"
                        run={() =>
                          client.call("workspace.remove", { id, harness: name }).then(onChange)
                        }
                      >
                        No new session or task can choose it. Its folder and its sessions stay.
                      </ConfirmButton>
                    )}
                  </div>
                ))}
          </dd>
        </div>
      </dl>
    </div>
  );
}

function WorkspaceForm({ onAdded }: { onAdded: () => unknown }) {
  const { client } = useAccount();
  const [path, setPath] = useState("");
  return (
    <Form
      submit={() => client.call("workspace.add", { path: path.trim() }).then(onAdded)}
      submitLabel="Add"
    >
      <Field
        label="Folder"
        name="path"
        hint="An absolute path on the server. Its built-in harness offers it."
      >
        <Input className="mono" required autoCapitalize="none" value={path} onChange={setPath} />
      </Field>
    </Form>
  );
}

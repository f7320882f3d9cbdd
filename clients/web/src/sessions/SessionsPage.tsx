import { MessagesSquare, Plus } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { type Options, type SessionInfo, SessionListStore } from "turnkeeper-client";
import { BaseField } from "../changes/BaseField";
import { useAccount } from "../data/account";
import { useQuery } from "../data/use-query";
import { useStore } from "../data/use-store";
import { useFlag, usePageCount } from "../shell/address";
import { go, paths } from "../shell/routes";
import { Badge } from "../ui/Badge";
import { DialogButton } from "../ui/Dialog";
import { Checkbox, CheckboxField, Field, Input } from "../ui/Field";
import { Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { Await, Empty, Failure, Loading, More } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { reporting } from "../ui/Toasts";
import { type Permissions, PermissionsField } from "./PermissionsField";
import { firstPlace, harnessCan, NoHarness, PlaceFields } from "./PlaceFields";
import { type SandboxChoice, SandboxField } from "./SandboxField";
import { useSelection } from "./Selection";
import { nameOf, placeOf, statusOf } from "./status";

const PAGE_LENGTH = 100;

export function SessionsPage() {
  const { client, sessions: withoutRuns } = useAccount();
  const [withRuns, setWithRuns] = useFlag("runs");
  const [pages, setPages] = usePageCount();
  const list = useMemo(
    () => (withRuns ? new SessionListStore(client) : withoutRuns),
    [withRuns, client, withoutRuns],
  );
  const { status, error, sessions, hasMore } = useStore(list);
  const selection = useSelection(sessions);
  const loaded = sessions.length;
  useEffect(() => {
    if (hasMore && loaded < pages * PAGE_LENGTH) void reporting(list.loadMore());
  }, [list, hasMore, loaded, pages]);
  const showMore = () => setPages(Math.floor(loaded / PAGE_LENGTH) + 1);
  const newSession = (
    <DialogButton tone="primary" icon={Plus} text="New session" title="New session">
      {() => <NewSession />}
    </DialogButton>
  );
  return (
    <Page title="Sessions" actions={newSession}>
      <Checkbox value={withRuns} onChange={setWithRuns}>
        Include the runs of tasks
      </Checkbox>
      {error && <Failure error={error} />}
      {status === "loading" && <Loading />}
      {status === "live" && sessions.length === 0 && (
        <Empty title="No sessions yet" icon={MessagesSquare}>
          <p>A session is one agent, and the queue of prompts that it works through.</p>
        </Empty>
      )}
      {selection.bar}
      <ul className="list">
        {sessions.map((each) => (
          <SessionRow key={each.agentSessionId} session={each} box={selection.boxFor(each)} />
        ))}
      </ul>
      <More loadMore={hasMore ? showMore : undefined} />
    </Page>
  );
}

function SessionRow({ session, box }: { session: SessionInfo; box: ReactNode }) {
  const { me } = useAccount();
  return (
    <li>
      {box}
      <div className="grow">
        <a className="row-link clipped" href={paths.session(session.agentSessionId)}>
          {nameOf(session)}
        </a>
        {session.lastReply && <p className="reply-start clipped">{session.lastReply}</p>}
        <div className="facts">
          <span>{placeOf(session)}</span>
          {session.owner !== me.name && <span>{session.owner}’s</span>}
          {session.landing?.state === "open" && <span>work to review</span>}
          {session.queued > 0 && <span>{session.queued} queued</span>}
          {session.waiting?.reason === "usageLimit" && session.waiting.until && (
            <span>
              goes on <RelativeTime at={session.waiting.until} />
            </span>
          )}
          <RelativeTime at={session.updatedAt} />
        </div>
      </div>
      <Badge {...statusOf(session)} />
    </li>
  );
}

function NewSession() {
  return (
    <Await query={useQuery("options.get", {})}>
      {(options) =>
        options.harnesses.length > 0 ? <NewSessionForm options={options} /> : <NoHarness />
      }
    </Await>
  );
}

function NewSessionForm({ options }: { options: Options }) {
  const { client } = useAccount();
  const [title, setTitle] = useState("");
  const [place, setPlace] = useState(() => firstPlace(options));
  const [permissions, setPermissions] = useState<Permissions>();
  const [wantsWorktree, setWantsWorktree] = useState(false);
  const [sandbox, setSandbox] = useState<SandboxChoice>("");
  const [base, setBase] = useState("");
  const canIsolate = !!place.workspace && harnessCan(options, place.harness, "land");
  const isIsolated = canIsolate && wantsWorktree;
  const harness = options.harnesses.find(({ name }) => name === place.harness);
  const workspace = harness?.workspaces.find(({ id }) => id === place.workspace);
  const agent = harness?.agents.find(({ id }) => id === place.agentPreset);
  const create = async () => {
    const wanted = {
      ...place,
      workspace: place.workspace || undefined,
      title: title.trim() || undefined,
      permissions,
      sandbox: sandbox || undefined,
      ...(isIsolated && { isolation: "worktree" as const, base: base.trim() || undefined }),
    };
    go(paths.session((await client.call("session.create", wanted)).agentSessionId));
  };
  return (
    <Form submit={create} submitLabel="Create">
      <Field label="Title" name="title" hint="Without one, the agent or the first prompt names it.">
        <Input maxLength={200} value={title} onChange={setTitle} />
      </Field>
      <PlaceFields options={options} value={place} onChange={setPlace} />
      {canIsolate && (
        <CheckboxField
          label="Work in a git worktree of its own"
          name="isolation"
          hint="Your files stay as they are until you land its work."
          value={wantsWorktree}
          onChange={setWantsWorktree}
        />
      )}
      {isIsolated && <BaseField value={base} onChange={setBase} />}
      <PermissionsField
        value={permissions}
        inherited={workspace?.permissions}
        onChange={setPermissions}
      />
      <SandboxField agent={agent} value={sandbox} onChange={setSandbox} />
    </Form>
  );
}

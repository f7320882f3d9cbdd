import type { Config, Options, TaskInfo, TaskUpdate } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { useKept } from "../data/use-kept";
import { useQuery } from "../data/use-query";
import { PermissionsField } from "../sessions/PermissionsField";
import { firstPlace, NoHarness, type Place, PlaceFields } from "../sessions/PlaceFields";
import { UnaskedNotice } from "../sessions/UnaskedNotice";
import { go, paths } from "../shell/routes";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { Checkbox, Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { Await } from "../ui/states";
import { LimitFields, limitsToSend, SHARED_LIMITS, type TypedLimits } from "./LimitFields";
import { NightChoices } from "./NightChoices";
import { type When, WhenFields, whenOf, whenToSend } from "./WhenFields";

const LIMITS = [...SHARED_LIMITS, "timeoutMs", "questionTimeoutMs", "maxCostUsd"] as const;
const MISSED = [
  ["once", "Make up the latest"],
  ["skip", "Skip them"],
] as const;

export function TaskFormPage({ taskKey }: { taskKey?: string }) {
  const options = useQuery("options.get", {});
  const config = useQuery("config.get", {});
  const back = taskKey
    ? { path: paths.task(taskKey), label: "Back to the task" }
    : { path: paths.tasks, label: "All tasks" };
  return (
    <Page title={taskKey ? `Edit ${taskKey}` : "New task"} back={back}>
      <Await query={options}>
        {(options) => (
          <Await query={config}>
            {(config) =>
              taskKey ? (
                <Existing taskKey={taskKey} options={options} config={config} />
              ) : options.harnesses.length > 0 ? (
                <TaskForm options={options} config={config} />
              ) : (
                <NoHarness />
              )
            }
          </Await>
        )}
      </Await>
    </Page>
  );
}

interface Props {
  options: Options;
  config: Config;
  task?: TaskInfo;
}

function Existing({ taskKey: key, ...rest }: Props & { taskKey: string }) {
  return (
    <Await query={useQuery("task.get", { key })}>
      {({ task }) => <TaskForm {...rest} task={task} />}
    </Await>
  );
}

interface Draft {
  touched?: Partial<TaskUpdate>;
  limits?: TypedLimits;
  when?: When;
  place?: Place;
}

/** It sends only the fields that were touched, so that the others go on following the defaults. */
function TaskForm({ options, config, task }: Props) {
  const { client, me } = useAccount();
  const draftKey = `task/${me.name}/${task?.key ?? ""}`;
  const [draft, setDraft] = useKept<Draft>(draftKey, {});
  const { touched = {}, limits = {}, when = whenOf(task) } = draft;
  const place = draft.place ?? (task ? undefined : firstPlace(options, config));
  const change = (fields: Draft) => setDraft({ ...draft, ...fields });
  const shownPlace = place ?? {
    harness: task?.harness ?? "",
    agentPreset: task?.agent ?? "",
    workspace: task?.workspace ?? "",
  };
  const now = { autoArchive: config.autoArchive, ...task, content: task?.body, ...touched };
  const { key = "", content = "" } = now;

  const harness = options.harnesses.find(({ name }) => name === shownPlace.harness);
  const agent = harness?.agents.find(({ id }) => id === shownPlace.agentPreset);
  const workspace = harness?.workspaces.find(({ id }) => id === shownPlace.workspace);
  const policy = now.permissions ?? workspace?.permissions ?? "ask";

  const touch = (fields: typeof touched) => change({ touched: { ...touched, ...fields } });
  const optionalText = (name: "check" | "deadline" | "webhook") => ({
    value: now[name] ?? "",
    autoCapitalize: "none",
    onChange: (text: string) => touch({ [name]: text || null }),
  });
  const save = async () => {
    const fields = {
      ...touched,
      ...limitsToSend(limits),
      ...whenToSend(when, task && whenOf(task)),
      ...(place && { ...place, workspace: place.workspace || null }),
      key: task?.key ?? key.trim(),
    };
    await (task
      ? client.call("task.update", fields)
      : client.call("task.create", { ...fields, content }));
    sessionStorage.removeItem(draftKey);
    go(paths.task(fields.key));
  };
  return (
    <Form
      submit={save}
      submitLabel={task ? "Save" : when.mode === "now" ? "Create and run" : "Create"}
      otherButtons={
        Object.keys(draft).length > 0 && (
          <Button tone="quiet" onClick={() => setDraft({})}>
            Discard changes
          </Button>
        )
      }
    >
      {!task && (
        <Field label="Key" hint="A short name that no other task has.">
          <Input
            required
            maxLength={200}
            autoCapitalize="none"
            value={key}
            onChange={(key) => touch({ key })}
          />
        </Field>
      )}
      <Field label="What to do">
        <textarea
          className="tall"
          required
          value={content}
          onChange={(event) => touch({ content: event.target.value })}
        />
      </Field>
      <WhenFields value={when} onChange={(when) => change({ when })} />
      <PlaceFields
        options={options}
        value={shownPlace}
        onChange={(place) => change({ place })}
        defaultWorkspace={config.workspace}
      />
      {(!!shownPlace.workspace || now.isolation === "worktree") && (
        <Checkbox
          value={now.isolation === "worktree"}
          onChange={(on) => touch({ isolation: on ? "worktree" : "none" })}
        >
          Give each run its own git worktree and branch
        </Checkbox>
      )}
      {isPerson(me) && (
        <>
          <PermissionsField
            value={now.permissions ?? undefined}
            onChange={(permissions) => touch({ permissions })}
          />
          {policy === "ask" && <NightChoices hasWorkspace={!!workspace} choose={touch} />}
          {agent && !agent.asks && policy !== "allow" && <UnaskedNotice />}
          {agent?.sandbox === "off" && (
            <Checkbox
              value={!!now.sandbox}
              onChange={(on) => touch({ sandbox: on ? "basic" : null })}
            >
              Use the sandbox, although the harness has it off
            </Checkbox>
          )}
          <Field
            label="Check"
            hint="A bash command, such as make test. A run is done only if it passes."
          >
            <Input className="mono" {...optionalText("check")} />
          </Field>
        </>
      )}
      <Disclosure summary="Limits and other options">
        <LimitFields
          names={LIMITS}
          current={task ?? config}
          typed={limits}
          onChange={(limits) => change({ limits })}
        />
        <div className="columns">
          <Field label="Deadline" hint="A cron expression. Its first match stops a run.">
            <Input className="mono" {...optionalText("deadline")} />
          </Field>
          <Field label="Webhook" hint="Each ending is posted there.">
            <Input type="url" {...optionalText("webhook")} />
          </Field>
          <Field label="Runs missed in downtime">
            <Select
              value={now.missed ?? "once"}
              choices={MISSED}
              onChange={(missed) => touch({ missed })}
            />
          </Field>
        </div>
        <Checkbox value={!!now.autoArchive} onChange={(autoArchive) => touch({ autoArchive })}>
          Archive a one-off task when it is done
        </Checkbox>
      </Disclosure>
    </Form>
  );
}

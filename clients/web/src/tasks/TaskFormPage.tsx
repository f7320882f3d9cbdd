import type { Config, Options, TaskInfo } from "turnkeeper-client";
import { isPerson, useAccount } from "../data/account";
import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { PermissionsField } from "../sessions/PermissionsField";
import { NoHarness, PlaceFields } from "../sessions/PlaceFields";
import { SandboxField } from "../sessions/SandboxField";
import { UnaskedNotice } from "../sessions/UnaskedNotice";
import { go, paths } from "../shell/routes";
import { listed } from "../text/wording";
import { Button } from "../ui/Button";
import { Disclosure } from "../ui/Disclosure";
import { Checkbox, Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Page } from "../ui/Page";
import { FieldError } from "../ui/problems";
import { Await } from "../ui/states";
import { AfterField } from "./AfterField";
import { discardChanges, DraftNotices } from "./DraftNotices";
import { CheckFields } from "./CheckFields";
import { LimitFields } from "./LimitFields";
import { UnattendedChoices } from "./UnattendedChoices";
import { globsOf, INTERRUPTIONS, LABELS, TASK_LIMITS, toSend, valuesOf } from "./task-values";
import { useTaskDraft } from "./use-task-draft";
import { refusePastTime, startsAtOnce } from "./when";
import { WhenFields } from "./WhenFields";
import { NightField } from "./NightField";
import { NO_WORKTREE, WorktreeFields } from "./WorktreeFields";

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
    <Await query={useQuery("task.get", { key }, onTaskChange)}>
      {({ task }) => <TaskForm {...rest} task={task} />}
    </Await>
  );
}

function TaskForm({ options, config, task }: Props) {
  const { client, me } = useAccount();
  const saved = valuesOf(task, config, options);
  const draft = useTaskDraft(task?.key, saved);
  const { values, changes, change } = draft;

  const harness = options.harnesses.find(({ name }) => name === values.harness);
  const agent = harness?.agents.find(({ id }) => id === values.agentPreset);
  const workspace = harness?.workspaces.find(({ id }) => id === values.workspace);
  const policy = values.permissions ?? workspace?.permissions ?? "ask";

  const text = (name: "key" | "precheck" | "deadline" | "webhook") => ({
    value: values[name],
    autoCapitalize: "none",
    onChange: (typed: string) => change({ [name]: typed }),
  });
  const refuseConflicts = async (key: string) => {
    // Afresh, since the page hears of a change only a moment later.
    const { task: current } = await client.call("task.get", { key });
    const labels = draft
      .conflictsWith(valuesOf(current, config, options))
      .map((name) => LABELS[name]);
    if (labels.length > 0)
      throw new Error(`${listed(labels)} changed since your edit. Choose above what to keep`);
  };
  const save = async () => {
    if (task) await refuseConflicts(task.key);
    if (!values.content.trim()) throw new FieldError(new Map([["content", "can't be empty"]]));
    // No globs would turn the protection off.
    if (values.protection === "own" && globsOf(values)?.length === 0)
      throw new FieldError(new Map([["protect", "can't be empty"]]));
    await refusePastTime(client, values, task);
    const fields = toSend(values, changes, task);
    await (task
      ? client.call("task.update", fields)
      : client.call("task.create", { ...fields, content: values.content }));
    draft.discard();
    go(paths.task(fields.key));
  };
  return (
    <Form
      submit={save}
      submitLabel={`${task ? "Save" : "Create"}${startsAtOnce(values, task) ? " and run" : ""}`}
      otherButtons={
        Object.keys(changes).length > 0 && (
          <Button tone="quiet" onClick={() => discardChanges(draft)}>
            Discard changes
          </Button>
        )
      }
    >
      <DraftNotices draft={draft} saved={saved} />
      {!task && (
        <Field
          label={LABELS.key}
          name="key"
          refusals={["task_exists"]}
          hint="A short name that no other task has."
        >
          <Input required maxLength={200} {...text("key")} />
        </Field>
      )}
      <Field label={LABELS.content} name="content" refusals={["empty_prompt", "too_large"]}>
        <textarea
          className="tall"
          required
          value={values.content}
          onChange={(event) => change({ content: event.target.value })}
        />
      </Field>
      <WhenFields value={values} onChange={change} />
      <AfterField ownKey={task?.key} value={values.after} onChange={(after) => change({ after })} />
      <PlaceFields
        options={options}
        value={{
          harness: values.harness,
          agentPreset: values.agentPreset,
          workspace: values.workspace,
        }}
        onChange={(place) => change(place.workspace ? place : { ...place, ...NO_WORKTREE })}
      />
      {!!values.workspace && <WorktreeFields options={options} values={values} change={change} />}
      {isPerson(me) && (
        <>
          {workspace && agent?.maxSandbox === "workspace" && (
            <NightField values={values} change={change} policy={policy} />
          )}
          <PermissionsField
            value={values.permissions}
            inherited={workspace?.permissions}
            onChange={(permissions) => change({ permissions })}
          />
          {policy === "ask" && <UnattendedChoices hasWorkspace={!!workspace} choose={change} />}
          {agent && !agent.asks && policy !== "allow" && <UnaskedNotice />}
          <SandboxField
            agent={agent}
            value={values.sandbox}
            onChange={(sandbox) => change({ sandbox })}
          />
          <Field
            label={LABELS.precheck}
            name="precheck"
            hint="A bash command that runs before the agent. Exit code 0 starts the run with its output, and 1 skips it."
          >
            <Input className="mono" {...text("precheck")} />
          </Field>
          <CheckFields options={options} values={values} change={change} />
        </>
      )}
      <Disclosure summary="Limits and other options" keepsContent>
        <LimitFields
          names={TASK_LIMITS}
          typed={Object.fromEntries(TASK_LIMITS.map((name) => [name, values[name]]))}
          onChange={change}
        />
        <div className="columns">
          <Field
            label={LABELS.deadline}
            name="deadline"
            hint={`A cron expression, in ${values.timezone}. Its first match stops a run.`}
          >
            <Input className="mono" {...text("deadline")} />
          </Field>
          <Field label={LABELS.webhook} name="webhook" hint="Each ending is posted there.">
            <Input type="url" {...text("webhook")} />
          </Field>
          <Field label={LABELS.missed}>
            <Select
              value={values.missed}
              choices={MISSED}
              onChange={(missed) => change({ missed })}
            />
          </Field>
          <Field
            label={LABELS.onInterrupt}
            name="onInterrupt"
            hint="If its harness restarts in mid-run."
          >
            <Select
              value={values.onInterrupt}
              choices={INTERRUPTIONS}
              onChange={(onInterrupt) => change({ onInterrupt })}
            />
          </Field>
        </div>
        <Checkbox value={values.autoArchive} onChange={(autoArchive) => change({ autoArchive })}>
          Archive a one-off task when it is done
        </Checkbox>
      </Disclosure>
    </Form>
  );
}

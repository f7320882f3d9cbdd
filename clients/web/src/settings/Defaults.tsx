import { useState } from "react";
import type { Config, ConfigSet } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { useQuery } from "../data/use-query";
import { LimitFields, limitsToSend, SHARED_LIMITS, type TypedLimits } from "../tasks/LimitFields";
import { Checkbox, CheckboxField, Field, Input, Select } from "../ui/Field";
import { Form } from "../ui/Form";
import { Await } from "../ui/states";
import { toast } from "../ui/Toasts";

export function Defaults() {
  return (
    <Await query={useQuery("config.get", {})}>{(config) => <DefaultsForm loaded={config} />}</Await>
  );
}

function DefaultsForm({ loaded }: { loaded: Config }) {
  const { client } = useAccount();
  const { presets = [], workspaces = [] } = useQuery("options.get", {}).data ?? {};
  const [config, setConfig] = useState(loaded);
  const [touched, setTouched] = useState<ConfigSet>({});
  const [limits, setLimits] = useState<TypedLimits>({});
  const now = { ...config, ...touched };

  const text = (
    name: "agentPreset" | "workspace" | "defaultDeadline" | "webhook" | "queueDir",
  ) => ({
    value: now[name] ?? "",
    onChange: (value: string) => setTouched({ ...touched, [name]: value || null }),
  });
  const save = async () => {
    setConfig(await client.call("config.set", { ...touched, ...limitsToSend(limits) }));
    setTouched({});
    setLimits({});
    toast("Saved.", "good");
  };
  return (
    <Form submit={save} submitLabel="Save">
      <p className="hint">
        These apply to every task that doesn’t set its own. An empty field goes back to its default.
      </p>
      <LimitFields
        names={["maxConcurrent", "maxCostUsdPerDay", ...SHARED_LIMITS]}
        current={config}
        typed={limits}
        onChange={setLimits}
      />
      <div className="columns">
        <Field label="Agent" name="agentPreset">
          <Select
            {...text("agentPreset")}
            choices={[
              ["", "The harness’s first"],
              ...presets.map(({ id, name }) => [id, name] as const),
            ]}
          />
        </Field>
        <Field label="Workspace" name="workspace">
          <Select
            {...text("workspace")}
            choices={[
              ["", "A scratch folder"],
              ...workspaces.map(({ workspaceId: id }) => [id, id] as const),
            ]}
          />
        </Field>
        <Field label="Deadline" name="defaultDeadline" hint="A cron expression">
          <Input className="mono" {...text("defaultDeadline")} />
        </Field>
      </div>
      <Field label="Global webhook" name="webhook">
        <Input type="url" {...text("webhook")} />
      </Field>
      <Field label="Inbox folder" name="queueDir" hint="An absolute path on the server">
        <Input className="mono" {...text("queueDir")} />
      </Field>
      {"queueDir" in touched && (
        <CheckboxField
          label="Take existing files"
          name="takeExistingFiles"
          hint="The files that are already in this folder then run as tasks."
          value={!!touched.takeExistingFiles}
          onChange={(takeExistingFiles) => setTouched({ ...touched, takeExistingFiles })}
        />
      )}
      <Checkbox
        value={!!now.autoArchive}
        onChange={(autoArchive) => setTouched({ ...touched, autoArchive })}
      >
        Archive one-off tasks when they are done
      </Checkbox>
    </Form>
  );
}

import { Unplug } from "lucide-react";
import type { HarnessInfo, Options } from "turnkeeper-client";
import { Field, Select } from "../ui/Field";
import { Empty } from "../ui/states";

/** Where work is done. An empty `workspace` is a scratch folder. */
export interface Place {
  harness: string;
  agentPreset: string;
  workspace: string;
}

type PlacePreferences = Partial<Place>;

export function firstPlace({ harnesses }: Options, preferences: PlacePreferences = {}): Place {
  const fits = harnesses.filter(
    (each) =>
      !preferences.workspace || each.workspaces.some(({ id }) => id === preferences.workspace),
  );
  return placeOn(fits.find((each) => each.online) ?? fits[0] ?? harnesses[0], preferences);
}

function placeOn(harness: HarnessInfo | undefined, preferences: PlacePreferences): Place {
  const { name = "", agents = [], workspaces = [] } = harness ?? {};
  const agent =
    agents.find(({ id }) => id === preferences.agentPreset) ??
    agents.find((each) => !each.onlyWhenNamed) ??
    agents[0];
  const workspace = workspaces.find(({ id }) => id === preferences.workspace);
  return { harness: name, agentPreset: agent?.id ?? "", workspace: workspace?.id ?? "" };
}

export type Ability = "check" | "worktree" | "changes" | "protect" | "land";

export function harnessCan({ harnesses }: Options, harness: string, ability: Ability): boolean {
  return harnesses.some(({ name, can }) => name === harness && can.includes(ability));
}

interface Props {
  options: Options;
  value: Place;
  onChange: (place: Place) => void;
}

export function PlaceFields({ options: { harnesses }, value, onChange }: Props) {
  const named = (name: string) => harnesses.find((each) => each.name === name);
  const { agents = [], workspaces = [] } = named(value.harness) ?? {};
  return (
    <div className="columns">
      {harnesses.length > 1 && (
        <Field label="Harness" name="harness">
          <Select
            value={value.harness}
            onChange={(name) => onChange(placeOn(named(name), value))}
            choices={harnesses.map(({ name, online }) => [
              name,
              online ? name : `${name} (offline)`,
            ])}
          />
        </Field>
      )}
      <Field label="Agent" name="agentPreset">
        <Select
          value={value.agentPreset}
          onChange={(agentPreset) => onChange({ ...value, agentPreset })}
          choices={agents.map(({ id, name }) => [id, name ?? id])}
        />
      </Field>
      <Field
        label="Workspace"
        name="workspace"
        hint={workspaces.find(({ id }) => id === value.workspace)?.path}
      >
        <Select
          value={value.workspace}
          onChange={(workspace) => onChange({ ...value, workspace })}
          choices={[["", "A scratch folder"], ...workspaces.map(({ id }) => [id, id] as const)]}
        />
      </Field>
    </div>
  );
}

export function NoHarness() {
  return (
    <Empty title="No harness is open to you" icon={Unplug}>
      <p>
        A harness runs agents. Ask an admin to add your name to one, or to share a session with you.
      </p>
    </Empty>
  );
}

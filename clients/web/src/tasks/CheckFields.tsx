import { harnessCan } from "../sessions/PlaceFields";
import { CheckboxField, Field, Input, Select } from "../ui/Field";
import { LABELS } from "./task-values";
import type { FieldsProps } from "./WorktreeFields";

export const PROTECTIONS = [
  ["default", "Tests, their configuration and the check’s scripts"],
  ["own", "Those that I name"],
  ["off", "None"],
] as const;

/** The check, and what depends on one. What is set always shows, so that it can be cleared. */
export function CheckFields({ options, values, change }: FieldsProps) {
  const { harness, check, protection, protect, isolation, autoLand } = values;
  const canProtect = !!check && harnessCan(options, harness, "protect");
  const canLand = !!check && isolation === "worktree" && harnessCan(options, harness, "land");
  return (
    <>
      <Field
        label={LABELS.check}
        name="check"
        hint="A bash command, such as make test. A run is done only if it passes."
      >
        <Input
          className="mono"
          autoCapitalize="none"
          value={check}
          onChange={(check) => change({ check })}
        />
      </Field>
      {(canProtect || protection !== "default") && (
        <Field
          label={LABELS.protection}
          hint="If the check passes only because the agent changed these, the run waits for your review."
        >
          <Select
            value={protection}
            choices={PROTECTIONS}
            onChange={(protection) => change({ protection })}
          />
        </Field>
      )}
      {protection === "own" && (
        <Field
          label={LABELS.protect}
          name="protect"
          hint="One on each line, as in .gitignore. They replace the default."
        >
          <textarea
            className="mono"
            required
            autoCapitalize="none"
            value={protect}
            onChange={(event) => change({ protect: event.target.value })}
          />
        </Field>
      )}
      {(canLand || autoLand) && (
        <CheckboxField
          label={LABELS.autoLand}
          name="land"
          hint="A run merges its work as its last step, if the merged commit passes the check."
          value={autoLand}
          onChange={(autoLand) => change({ autoLand })}
        />
      )}
    </>
  );
}

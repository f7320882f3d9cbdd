import type { Options } from "turnkeeper-client";
import { BaseField } from "../changes/BaseField";
import { harnessCan } from "../sessions/PlaceFields";
import { CheckboxField } from "../ui/Field";
import type { TaskValues } from "./task-values";

/** The server refuses a base, or landing, without a worktree. */
export const NO_WORKTREE = { isolation: "none", base: "", autoLand: false } as const;

export interface FieldsProps {
  options: Options;
  values: TaskValues;
  change: (fields: Partial<TaskValues>) => void;
}

/** A field that the harness can't honour shows only while it is set, so that it can be cleared. */
export function WorktreeFields({ options, values, change }: FieldsProps) {
  const isIsolated = values.isolation === "worktree";
  if (!isIsolated && !harnessCan(options, values.harness, "worktree")) return null;
  return (
    <>
      <CheckboxField
        label="Give each run its own git worktree and branch"
        name="isolation"
        value={isIsolated}
        onChange={(on) => change(on ? { isolation: "worktree" } : NO_WORKTREE)}
      />
      {isIsolated && (!!values.base || harnessCan(options, values.harness, "land")) && (
        <BaseField value={values.base} onChange={(base) => change({ base })} />
      )}
    </>
  );
}

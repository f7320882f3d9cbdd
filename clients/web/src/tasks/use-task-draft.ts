import { useState } from "react";
import { useTabState, without } from "../data/use-tab-state";
import type { TaskValues } from "./task-values";

export type Name = keyof TaskValues;

/** For each changed field, what was typed, and what the task had when that began. */
type Draft = Record<string, { mine: unknown; before: unknown }>;

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** The unsaved changes to a task, or without a key those to a new one. */
export function useTaskDraft(taskKey: string | undefined, saved: TaskValues) {
  const [draft, setDraft] = useTabState<Draft>(`task/${taskKey ?? ""}`, {});
  const names = Object.keys(draft) as Name[];
  const [fromEarlier, setFromEarlier] = useState(names);
  const changes = Object.fromEntries(
    names.map((name) => [name, draft[name]?.mine]),
  ) as Partial<TaskValues>;

  /** The fields that someone else has changed too, and to something else. */
  const conflictsWith = (current: TaskValues) =>
    names.filter(
      (name) =>
        taskKey !== undefined &&
        !same(current[name], draft[name]?.before) &&
        !same(current[name], draft[name]?.mine),
    );
  const change = (fields: Partial<TaskValues>) =>
    setDraft((all) => {
      const next = { ...all };
      for (const [name, mine] of Object.entries(fields)) {
        const now = saved[name as Name];
        if (same(mine, now)) delete next[name];
        else next[name] = { mine, before: all[name] ? all[name].before : now };
      }
      return next;
    });
  return {
    values: { ...saved, ...changes },
    changes,
    change,
    conflictsWith,
    /** The changes that were waiting when the form opened. */
    restored: fromEarlier.filter((name) => name in draft),
    keepMine: (name: Name) =>
      setDraft((all) => ({ ...all, [name]: { mine: all[name]?.mine, before: saved[name] } })),
    keepTheirs: (name: Name) => setDraft((all) => without(all, name)),
    discard: () => {
      setDraft({});
      setFromEarlier([]);
      return () => setDraft(draft);
    },
  };
}

export type TaskDraft = ReturnType<typeof useTaskDraft>;

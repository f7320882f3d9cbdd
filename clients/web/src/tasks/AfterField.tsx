import { useState } from "react";
import { onTaskChange } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { Checkbox, FieldGroup, Input, toggled } from "../ui/Field";
import { LABELS } from "./task-values";

const TASKS_OFFERED = 12;

interface Props {
  /** Undefined for a task that doesn't exist yet. */
  ownKey: string | undefined;
  value: string[];
  onChange: (keys: string[]) => void;
}

/** Chooses the tasks that one comes after. Among many, a search finds them. */
export function AfterField({ ownKey, value, onChange }: Props) {
  const [search, setSearch] = useState("");
  const [hasSearched, setHasSearched] = useState(false);
  // A box that was unticked stays, so that it keeps the focus and can be ticked again.
  const [unticked, setUnticked] = useState<string[]>([]);
  const params = { search: search.trim() || undefined, limit: TASKS_OFFERED };
  const { data, isOutdated } = useQuery("task.list", params, onTaskChange);
  const found = data?.tasks.map(({ key }) => key).filter((key) => key !== ownKey) ?? [];
  const keys = [...new Set([...value, ...unticked, ...found])].sort((a, b) => a.localeCompare(b));
  const hasSearch = hasSearched || !!data?.nextCursor;
  if (keys.length === 0 && !hasSearch) return null;
  const tick = (key: string, on: boolean) => {
    setUnticked(toggled(unticked, key, !on));
    onChange(toggled(value, key, on));
  };
  return (
    <FieldGroup
      label={LABELS.after}
      name="after"
      hint="It waits until the tasks that you tick are done, and gets their reports."
    >
      {hasSearch && (
        <Input
          type="search"
          aria-label="Find a task"
          placeholder="Find a task that isn’t listed"
          maxLength={200}
          value={search}
          onChange={(typed) => {
            setHasSearched(true);
            setSearch(typed);
          }}
          // Enter would save the task, and perhaps start it.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      )}
      <div className="choices">
        {keys.map((key) => (
          <Checkbox key={key} value={value.includes(key)} onChange={(on) => tick(key, on)}>
            <span className="verbatim">{key}</span>
          </Checkbox>
        ))}
      </div>
      {search && !isOutdated && found.length === 0 && <p className="hint">No task matches.</p>}
    </FieldGroup>
  );
}

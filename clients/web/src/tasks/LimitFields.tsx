import { Field, Input } from "../ui/Field";

const MINUTE_MS = 60_000;

interface Limit {
  label: string;
  min?: number;
  max?: number;
  /** How many of the wire's units make one of the form's. Such a field takes fractions. */
  unit?: number;
}

export const LIMITS = {
  maxConcurrent: { label: "Tasks running at once", min: 1, max: 1000 },
  priority: { label: "Priority (10 goes first)", min: 1, max: 10 },
  maxGoalRounds: { label: "Rounds in all", min: 1, max: 100 },
  maxBlockedResumes: { label: "Tries after a block", min: 0, max: 10 },
  stallThreshold: { label: "Rounds without a tool call", min: 1, max: 100 },
  maxAttempts: { label: "Failures in a row", min: 1, max: 10 },
  unknownThreshold: { label: "Harness away (times 10 s)", min: 1, max: 100 },
  timeoutMs: { label: "Time limit (minutes)", unit: MINUTE_MS },
  questionTimeoutMs: { label: "Wait for an answer (minutes)", unit: MINUTE_MS },
  maxCostUsd: { label: "Cost limit (USD)", unit: 1 },
  maxTokens: { label: "Token limit", min: 1 },
  maxCostUsdPerDay: { label: "Daily cap for all (USD)", unit: 1 },
} satisfies Record<string, Limit>;

export type LimitName = keyof typeof LIMITS;

/** The limits that have been typed in, as typed. An empty one goes back to its default. */
export type TypedLimits = Partial<Record<LimitName, string>>;

export const SHARED_LIMITS = [
  "priority",
  "maxGoalRounds",
  "maxBlockedResumes",
  "stallThreshold",
  "maxAttempts",
  "unknownThreshold",
] as const;

export function limitAsTyped(name: LimitName, value: number | undefined): string {
  const { unit = 1 }: Limit = LIMITS[name];
  return value === undefined ? "" : String(value / unit);
}

export function limitsToSend(typed: TypedLimits): Partial<Record<LimitName, number | null>> {
  const values = Object.entries(typed).map(([name, text]) => {
    const { unit = 1 }: Limit = LIMITS[name as LimitName];
    return [
      name,
      text === "" ? null : unit > 1 ? Math.round(Number(text) * unit) : Number(text),
    ] as const;
  });
  return Object.fromEntries(values);
}

interface Props {
  names: readonly LimitName[];
  current?: Partial<Record<LimitName, number>>;
  typed: TypedLimits;
  onChange: (typed: TypedLimits) => void;
}

export function LimitFields({ names, current, typed, onChange }: Props) {
  return (
    <div className="columns">
      {names.map((name) => {
        const { label, min, max, unit }: Limit = LIMITS[name];
        return (
          <Field key={name} label={label} name={name} unit={unit}>
            <Input
              type="number"
              min={min}
              max={max}
              step={unit ? "any" : 1}
              placeholder="Default"
              value={typed[name] ?? limitAsTyped(name, current?.[name])}
              onChange={(text) => onChange({ ...typed, [name]: text })}
            />
          </Field>
        );
      })}
    </div>
  );
}

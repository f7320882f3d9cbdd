import type { AllowKinds, SessionInfo } from "turnkeeper-client";
import { Checkbox, Field, Select, toggled } from "../ui/Field";

export type Permissions = SessionInfo["permissions"];

const KINDS: AllowKinds["allow"] = [
  "read",
  "search",
  "think",
  "fetch",
  "edit",
  "move",
  "delete",
  "execute",
  "switch_mode",
  "other",
];
const MODES = [
  ["ask", "Ask about each request"],
  ["some", "Allow some kinds, ask about the rest"],
  ["allow", "Allow everything"],
  ["deny", "Reject everything"],
] as const;

export function permissionsInWords(permissions: Permissions): string {
  if (typeof permissions === "object")
    return `Allow ${permissions.allow.join(", ") || "nothing"}, ask about the rest`;
  return new Map<string, string>(MODES).get(permissions) ?? permissions;
}

interface Props {
  /** Undefined leaves it to the workspace. */
  value: Permissions | undefined;
  onChange: (value: Permissions) => void;
}

export function PermissionsField({ value, onChange }: Props) {
  const kinds = typeof value === "object" ? value.allow : undefined;
  const mode = typeof value === "object" ? "some" : (value ?? "");
  const choose = (next: typeof mode) =>
    next && onChange(next === "some" ? { allow: ["read", "search"] } : next);
  return (
    <>
      <Field
        label="Permissions"
        name="permissions"
        hint={value === "allow" && "The agent can then run any command without asking."}
      >
        <Select
          value={mode}
          onChange={choose}
          choices={value ? MODES : [["", "As the workspace says, or else ask"], ...MODES]}
        />
      </Field>
      {kinds && (
        <div className="row" role="group" aria-label="Kinds to allow">
          {KINDS.map((kind) => (
            <Checkbox
              key={kind}
              value={kinds.includes(kind)}
              onChange={(on) => onChange({ allow: toggled(kinds, kind, on) })}
            >
              {kind}
            </Checkbox>
          ))}
        </div>
      )}
    </>
  );
}

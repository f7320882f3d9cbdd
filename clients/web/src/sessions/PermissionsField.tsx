import { useState } from "react";
import { Checkbox, Field, Select, toggled } from "../ui/Field";
import { type Kinds, type Permissions, spelledOut, withRules } from "./permissions";

export type { Permissions };

const KINDS: Kinds = [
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

type Mode = (typeof MODES)[number][0];

export function permissionsInWords(permissions: Permissions): string {
  const { kinds, allow, deny } = spelledOut(permissions);
  const quoted = (rules: string[]) => rules.map((rule) => `“${rule}”`);
  const allowed = kinds === "all" ? [] : [...kinds, ...quoted(allow)];
  const start =
    allowed.length > 0
      ? `Allow ${allowed.join(", ")}, ask about the rest`
      : new Map(MODES).get(kinds === "all" ? "allow" : permissions === "deny" ? "deny" : "ask")!;
  return deny.length > 0 ? `${start}, but reject ${quoted(deny).join(", ")}` : start;
}

interface Props {
  /** Undefined leaves it to the workspace. */
  value: Permissions | undefined;
  /** The workspace's default, whose rules the first choice keeps. */
  inherited?: Permissions;
  onChange: (value: Permissions) => void;
}

export function PermissionsField({ value, inherited = "ask", onChange }: Props) {
  const { kinds, allow, deny } = spelledOut(value ?? inherited);
  const mode = value ? modeOf(value) : "";
  const choose = (next: Mode | "") => {
    const chosen: Permissions | "" = next === "some" ? { allow: ["read", "search"] } : next;
    if (chosen) onChange(withRules(chosen, { allow: next === "some" ? allow : [], deny }));
  };
  const anyCommand = deny.length > 0 ? "any other command" : "any command";
  return (
    <>
      <Field
        label="Permissions"
        name="permissions"
        hint={mode === "allow" && `The agent can then run ${anyCommand} without asking.`}
      >
        <Select
          value={mode}
          onChange={choose}
          choices={value ? MODES : [["", "As the workspace says, or else ask"], ...MODES]}
        />
      </Field>
      {mode === "some" && kinds !== "all" && (
        <div className="row" role="group" aria-label="Kinds to allow">
          {KINDS.map((kind) => (
            <Checkbox
              key={kind}
              value={kinds.includes(kind)}
              onChange={(on) =>
                onChange(withRules({ allow: toggled(kinds, kind, on) }, { allow, deny }))
              }
            >
              {kind}
            </Checkbox>
          ))}
        </div>
      )}
      {value && value !== "deny" && (
        <div className="columns">
          {kinds !== "all" && (
            <RuleList
              label="Commands to allow"
              example="git status"
              rules={allow}
              onChange={(allow) => onChange(withRules(value, { allow, deny }))}
            />
          )}
          <RuleList
            label="Commands to reject"
            example="git push"
            rules={deny}
            onChange={(deny) => onChange(withRules(value, { allow, deny }))}
          />
        </div>
      )}
    </>
  );
}

function modeOf(permissions: Permissions): Mode {
  if (typeof permissions === "string") return permissions;
  if (permissions.allow === "all") return "allow";
  return permissions.allow.length === 0 && permissions.commands ? "ask" : "some";
}

function RuleList(props: {
  label: string;
  example: string;
  rules: string[];
  onChange: (rules: string[]) => void;
}) {
  // What was typed stays, with its blank lines, for as long as it means these rules.
  const [typed, setTyped] = useState("");
  const saved = props.rules.join("\n");
  return (
    <Field
      label={props.label}
      hint={`The first words of one on each line, as in ${props.example}.`}
    >
      <textarea
        className="mono"
        rows={2}
        autoCapitalize="none"
        spellCheck={false}
        value={rulesIn(typed).join("\n") === saved ? typed : saved}
        onChange={({ target }) => {
          setTyped(target.value);
          props.onChange(rulesIn(target.value));
        }}
      />
    </Field>
  );
}

function rulesIn(text: string): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}

import type { AgentOffer, SessionCreate } from "turnkeeper-client";
import { Field, Select } from "../ui/Field";

/** The empty one leaves it to the harness. */
export type SandboxChoice = NonNullable<SessionCreate["sandbox"]> | "";

const LEVELS = [
  ["", "As the harness has it"],
  ["basic", "Hide Turnkeeper’s own files"],
  ["workspace", "Write only in its folder, and hide credentials"],
] as const;

/** It offers only the levels that are tighter than the agent's own, and that its harness can give. */
export function SandboxField(props: {
  agent: AgentOffer | undefined;
  value: SandboxChoice;
  onChange: (value: SandboxChoice) => void;
}) {
  const { agent, value, onChange } = props;
  const isOffered = {
    "": true,
    basic: agent?.sandbox === "off",
    workspace: agent?.maxSandbox === "workspace" && agent.sandbox !== "workspace",
  };
  const choices = LEVELS.filter(([level]) => isOffered[level] || level === value);
  if (choices.length < 2) return null;
  return (
    <Field label="Sandbox" name="sandbox">
      <Select value={value} choices={choices} onChange={onChange} />
    </Field>
  );
}

import { type Permissions, spelledOut, withRules } from "../sessions/permissions";
import { CheckboxField } from "../ui/Field";
import { type FieldsProps, NO_WORKTREE } from "./WorktreeFields";

const PUSH = "git push";

/** One choice that sets three fields, as `--night` does. `policy` is what holds for the task now. */
export function NightField({
  values,
  change,
  policy,
}: Omit<FieldsProps, "options"> & { policy: Permissions }) {
  const { kinds, deny } = spelledOut(policy);
  const others = deny.filter((rule) => rule !== PUSH);
  const isConfined = values.isolation === "worktree" && values.sandbox === "workspace";
  const turnOn = () =>
    change({
      isolation: "worktree",
      sandbox: "workspace",
      permissions: withRules("allow", { allow: [], deny: [...others, PUSH] }),
    });
  // Its rules stay, since one of them may be the workspace's.
  const turnOff = () =>
    change({ ...NO_WORKTREE, sandbox: "", permissions: withRules("ask", { allow: [], deny }) });
  return (
    <CheckboxField
      label="Night"
      hint="To leave it alone: a worktree, the workspace sandbox, and everything allowed but git push."
      value={isConfined && kinds === "all" && deny.includes(PUSH)}
      onChange={(on) => (on ? turnOn() : turnOff())}
    />
  );
}

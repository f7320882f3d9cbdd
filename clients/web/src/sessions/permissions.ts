import type { AllowKinds, SessionInfo } from "turnkeeper-client";

export type Permissions = SessionInfo["permissions"];
export type Kinds = Exclude<AllowKinds["allow"], "all">;

interface Rules {
  allow: string[];
  deny: string[];
}

/** The kinds that it allows, and its rules for commands. */
export function spelledOut(permissions: Permissions): Rules & { kinds: Kinds | "all" } {
  if (typeof permissions === "string")
    return { kinds: permissions === "allow" ? "all" : [], allow: [], deny: [] };
  const { allow = [], deny = [] } = permissions.commands ?? {};
  return { kinds: permissions.allow, allow, deny };
}

/** The same kinds with these rules in place of its own, in the shortest form. */
export function withRules(permissions: Permissions, { allow, deny }: Rules): Permissions {
  if (permissions === "deny") return permissions;
  const { kinds } = spelledOut(permissions);
  const commands = { ...(allow.length > 0 && { allow }), ...(deny.length > 0 && { deny }) };
  if (Object.keys(commands).length > 0) return { allow: kinds, commands };
  if (kinds === "all") return "allow";
  return permissions === "ask" ? permissions : { allow: kinds };
}

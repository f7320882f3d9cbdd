import shared from "../eslint.config.js";

// A module may import only from the layers before its own, so imports can't form a circle.
const LAYERS = [
  ["backoff", "files", "ids", "observable", "protocol", "socket"],
  ["errors"],
  ["frames"],
  ["connection", "reply", "sign-in"],
  ["rpc", "transcript"],
  ["holds", "item-list"],
  ["history"],
  ["session-feed", "session-list"],
  ["session-store"],
  ["client"],
  ["index"],
];

function onlyImports(files, modules) {
  const regex = `^(?!\\./(${modules.join("|")})\\.js$)(\\.|turnkeeper-client)`;
  const message = "Import only from an earlier layer. See LAYERS in typescript/eslint.config.js.";
  return {
    files,
    rules: { "no-restricted-imports": ["error", { patterns: [{ regex, message }] }] },
  };
}

export default [
  { ignores: ["dist"] },
  ...shared,
  // A new module imports none of the others until it has a layer.
  onlyImports(["src/**"], []),
  ...LAYERS.map((layer, index) =>
    onlyImports(
      layer.map((name) => `src/${name}.ts`),
      LAYERS.slice(0, index).flat(),
    ),
  ),
];

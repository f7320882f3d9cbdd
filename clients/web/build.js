// Bundles the console into the folder that the first argument names.
import { cp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const target = resolve(process.argv[2]);
const assets = join(target, "assets");

await rm(assets, { recursive: true, force: true });
const { metafile } = await build({
  absWorkingDir: here,
  entryPoints: {
    console: "src/main.tsx",
    "highlight-worker": "src/text/highlight-worker.ts",
    "markdown-worker": "src/text/markdown-worker.ts",
    "pattern-worker": "src/text/pattern-worker.ts",
  },
  outdir: assets,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  // Under `worker`, the Markdown parser decodes entities without a DOM.
  conditions: ["turnkeeper-source", "worker"],
  legalComments: "none",
  metafile: true,
});
await cp(join(here, "public"), target, { recursive: true });
await writeFile(join(assets, "licences.txt"), await licencesOf(Object.keys(metafile.inputs)));

async function licencesOf(inputs) {
  const packageOf = (input) => input.match(/^[^:]*node_modules\/((?:@[^/]+\/)?[^/]+)/) ?? [];
  const packages = new Map(inputs.map(packageOf).filter((match) => match.length > 0));
  const notices = [];
  for (const [folder, name] of packages) {
    const files = await readdir(join(here, folder));
    for (const file of files.filter((each) => /^licen[cs]e/i.test(each))) {
      notices.push(`# ${name}\n\n${await readFile(join(here, folder, file), "utf8")}`);
    }
  }
  return notices.sort().join("\n");
}

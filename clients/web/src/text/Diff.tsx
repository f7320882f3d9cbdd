import { structuredPatch } from "diff";
import { memo } from "react";
import { FileName } from "./FileName";
import { LineCounts } from "./LineCounts";
import { revealedLines } from "./untrusted";

// Past this, finding the smallest diff takes too long, and both texts are shown whole.
const MOST_EDITS = 2000;

interface Props {
  path: string;
  before: string;
  after: string;
}

export const Diff = memo(function Diff({ path, before, after }: Props) {
  const lines = linesOf(before, after);
  const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <figure className="diff">
      <figcaption>
        <span className="grow">
          <FileName path={path} />
        </span>
        <LineCounts additions={count("+")} deletions={count("-")} />
      </figcaption>
      <pre tabIndex={0}>
        {runsOf(lines).map(({ sign, text }, index) => {
          const Run = sign === "+" ? "ins" : sign === "-" ? "del" : "span";
          return <Run key={index}>{revealedLines(text)}</Run>;
        })}
      </pre>
    </figure>
  );
});

function linesOf(before: string, after: string): string[] {
  const options = { context: 3, maxEditLength: MOST_EDITS };
  const patch = structuredPatch("", "", before, after, "", "", options);
  const signed = (sign: string, text: string) =>
    text ? text.split("\n").map((line) => sign + line) : [];
  if (!patch) return [...signed("-", before), ...signed("+", after)];
  return patch.hunks.flatMap(({ newStart, lines }) => [
    `@@ line ${newStart}`,
    ...lines.filter((line) => !line.startsWith("\\")),
  ]);
}

/** One element for each run of like lines, so that a new file of any length is one element. */
function runsOf(lines: string[]): { sign: string; text: string }[] {
  const runs: { sign: string; text: string }[] = [];
  for (const line of lines) {
    const [sign, last] = [line.charAt(0), runs.at(-1)];
    if (last?.sign === sign) last.text += `${line}\n`;
    else runs.push({ sign, text: `${line}\n` });
  }
  return runs;
}

import { startTransition, useEffect, useState } from "react";
import type { Code, Colours } from "../../text/highlight-worker";
import { WorkerQueue } from "../../text/worker-queue";
import type { Line } from "./patch";

export type LineColours = Map<Line, Colours | undefined>;

const FIRST_SCREENS = 200;

export const highlighter = new WorkerQueue<Code, Colours[][]>("highlight");

/** Highlights a hunk whole, since a line may be inside a string that began far above it. */
export function useColours(
  path: string,
  lines: Line[],
  isWanted: boolean,
): LineColours | undefined {
  const [colours, setColours] = useState<LineColours>();
  useEffect(() => {
    if (!isWanted) return;
    // The start of a long one doesn't wait for the rest.
    const jobs = lines.length > FIRST_SCREENS ? [lines.slice(0, FIRST_SCREENS), lines] : [lines];
    const withdrawals = jobs.map((each) =>
      highlight(path, each, (found) => startTransition(() => setColours(found))),
    );
    return () => withdrawals.forEach((withdraw) => withdraw());
  }, [isWanted, path, lines]);
  return colours;
}

function highlight(path: string, lines: Line[], done: (found: LineColours) => void): () => void {
  // Each side is code by itself, which the two together aren't.
  const sides = ["+", "-"].map((other) => lines.filter(({ sign }) => sign !== other));
  const texts = sides.map((side) => side.map(({ text }) => text).join("\n"));
  return highlighter.run({ path, texts }, (found = []) => {
    const pairs = sides.flatMap((side, which) =>
      side.map((line, index) => [line, found[which]?.[index]] as const),
    );
    done(new Map(pairs));
  });
}

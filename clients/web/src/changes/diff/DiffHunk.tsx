import { memo, startTransition, use, useEffect, useRef, useState } from "react";
import type { Code, Colours } from "../../text/highlight-worker";
import { revealed } from "../../text/untrusted";
import { WorkerQueue } from "../../text/worker-queue";
import { commentOn, CommentsContext, keyOf } from "./comments";
import { DiffLine, LONGEST_LINE } from "./DiffLine";
import type { Hunk, Line } from "./patch";

const LINES_A_BLOCK = 40;
const LOOK_AHEAD = "1200px";

const highlighter = new WorkerQueue<Code, Colours[][]>("highlight");

interface Props {
  path: string;
  hunk: Hunk;
  marksCrlf: boolean;
}

/** Its lines are drawn, and highlighted, only once they are about to be seen. */
export const DiffHunk = memo(function DiffHunk({
  path,
  hunk: { heading, lines },
  marksCrlf,
}: Props) {
  const [isWanted, setWanted] = useState(false);
  const [colours, setColours] = useState<Map<Line, Colours | undefined>>();
  useEffect(() => {
    if (!isWanted) return;
    // Each side is code by itself, which the two together aren't.
    const sides = ["+", "-"].map((other) => lines.filter(({ sign }) => sign !== other));
    const texts = sides.map((side) => side.map(({ text }) => text).join("\n"));
    return highlighter.run({ path, texts }, (found = []) => {
      const pairs = sides.flatMap((side, which) =>
        side.map((line, index) => [line, found[which]?.[index]] as const),
      );
      startTransition(() => setColours(new Map(pairs)));
    });
  }, [isWanted, path, lines]);
  const starts = Array.from(
    { length: Math.ceil(lines.length / LINES_A_BLOCK) },
    (_, n) => n * LINES_A_BLOCK,
  );
  return (
    <div className="hunk" aria-busy={isWanted && !colours}>
      <p className="hunk-heading clipped">{revealed(heading)}</p>
      {starts.map((start) => (
        <Block
          key={start}
          lines={lines.slice(start, start + LINES_A_BLOCK)}
          isFirst={start === 0}
          onNear={setWanted}
          {...{ path, colours, marksCrlf }}
        />
      ))}
    </div>
  );
});

interface BlockProps extends Omit<Props, "hunk"> {
  lines: Line[];
  colours?: Map<Line, Colours | undefined>;
  isFirst: boolean;
  onNear: (isNear: true) => void;
}

/** Far from the screen it is one plain text, which the browser skips and its Find still searches. */
function Block({ path, lines, colours, marksCrlf, isFirst, onNear }: BlockProps) {
  const [comments, setComments] = use(CommentsContext) ?? [];
  const [isNear, setNear] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((each) => each.isIntersecting)) return;
        observer.disconnect();
        onNear(true);
        startTransition(() => setNear(true));
      },
      { root: box.current?.closest(".diff-scroller, main"), rootMargin: LOOK_AHEAD },
    );
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, [onNear]);
  const containIntrinsicBlockSize = `auto calc(${lines.length} * var(--line-height))`;
  return (
    <div ref={box} className="lines" style={{ containIntrinsicBlockSize }}>
      {isNear ? (
        lines.map((line, index) => (
          <DiffLine
            key={index}
            colours={colours?.get(line)}
            isTabStop={isFirst && index === 0}
            comment={comments?.[keyOf(commentOn(path, line))]}
            {...{ path, line, marksCrlf, setComments }}
          />
        ))
      ) : (
        <div className="undrawn">
          {revealed(
            lines.map(({ sign, text }) => `${sign} ${text.slice(0, LONGEST_LINE)}`).join("\n"),
          )}
        </div>
      )}
    </div>
  );
}

import { memo, startTransition, use, useEffect, useMemo, useRef, useState } from "react";
import { revealed } from "../../text/untrusted";
import { commentOn, CommentsContext, keyOf } from "./comments";
import { DiffLine, LONGEST_LINE } from "./DiffLine";
import type { Hunk, Line } from "./patch";
import { type LineColours, useColours } from "./use-colours";

const LINES_A_BLOCK = 40;
const LOOK_AHEAD = "1200px";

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
  const colours = useColours(path, lines, isWanted);
  const blocks = useMemo(
    () =>
      Array.from({ length: Math.ceil(lines.length / LINES_A_BLOCK) }, (_, number) =>
        lines.slice(number * LINES_A_BLOCK, (number + 1) * LINES_A_BLOCK),
      ),
    [lines],
  );
  return (
    <div className="hunk" aria-busy={isWanted && !colours}>
      <p className="hunk-heading clipped">{revealed(heading)}</p>
      {blocks.map((block, number) => (
        <Block
          key={number}
          lines={block}
          isFirst={number === 0}
          onNear={setWanted}
          {...{ path, colours, marksCrlf }}
        />
      ))}
    </div>
  );
});

interface BlockProps extends Omit<Props, "hunk"> {
  lines: Line[];
  colours?: LineColours;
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
        <Undrawn lines={lines} />
      )}
    </div>
  );
}

const Undrawn = memo(function Undrawn({ lines }: { lines: Line[] }) {
  const rows = lines.map(({ sign, text }) => `${sign} ${text.slice(0, LONGEST_LINE)}`);
  return <div className="undrawn">{revealed(rows.join("\n"))}</div>;
});

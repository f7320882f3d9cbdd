import { MessageSquare } from "lucide-react";
import { memo, type Ref, useDeferredValue, useEffect, useRef, useState } from "react";
import type { Item } from "turnkeeper-client";
import { Empty } from "../../ui/states";
import { reporting } from "../../ui/Toasts";
import { useSession } from "../context";
import { Turn } from "./Turn";

const TURNS_A_BLOCK = 10;
const LOOK_AHEAD = "2000px";

interface Props {
  turns: Item[];
  hasOlder: boolean;
  ref: Ref<HTMLDivElement>;
}

/**
 * The scroller is laid out from the bottom, so it follows a stream and takes older pages without
 * any scrolling by script. Turns are grouped in blocks, which React and the browser skip whole.
 */
export function Transcript({ turns, hasOlder, ref }: Props) {
  const [anchorId] = useState(turns.at(-1)?.actionId);
  const blocks = blocksOf(turns, anchorId);
  return (
    <div ref={ref} className="transcript" role="region" aria-label="Transcript" tabIndex={0}>
      <div className="turns">
        {hasOlder && <Older key={turns[0]?.actionId} />}
        {turns.length === 0 && (
          <Empty title="Nothing has run yet" icon={MessageSquare}>
            <p>Prompts that are sent while the agent works wait their turn in the queue.</p>
          </Empty>
        )}
        {blocks.map(([number, members]) => (
          <Block key={number} turns={members} isUrgent={number >= 0} />
        ))}
      </div>
    </div>
  );
}

/** Numbered from the turn that was last when the page opened, so that no turn changes its block. */
function blocksOf(turns: Item[], anchorId: string | undefined): [number, Item[]][] {
  const afterAnchor = turns.findLastIndex(({ actionId }) => actionId === anchorId) + 1;
  const blocks: [number, Item[]][] = [];
  for (let number = Math.floor(-afterAnchor / TURNS_A_BLOCK); ; number++) {
    const start = afterAnchor + number * TURNS_A_BLOCK;
    if (start >= turns.length) return blocks;
    blocks.push([number + 1, turns.slice(Math.max(start, 0), start + TURNS_A_BLOCK)]);
  }
}

const Block = memo(
  function Block({ turns, isUrgent }: { turns: Item[]; isUrgent: boolean }) {
    // Older blocks are rendered in slices, between frames.
    const isReady = useDeferredValue(true, isUrgent);
    if (!isReady) return <div className="block unready" />;
    return (
      <div className={isUrgent ? "block" : "block older"}>
        {turns.map((item) => (
          <Turn key={item.actionId} item={item} />
        ))}
      </div>
    );
  },
  (before, after) =>
    before.turns.length === after.turns.length &&
    before.turns.every((item, index) => item === after.turns[index]),
);

function Older() {
  const { store } = useSession();
  const marker = useRef<HTMLParagraphElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => entries.some((each) => each.isIntersecting) && void reporting(store.loadOlder()),
      { root: marker.current?.closest(".transcript"), rootMargin: LOOK_AHEAD },
    );
    observer.observe(marker.current!);
    return () => observer.disconnect();
  }, [store]);
  return (
    <p ref={marker} className="hint older-marker">
      Loading earlier turns…
    </p>
  );
}

import { useLayoutEffect, useRef, useState } from "react";
import { shortened } from "../../text/wording";

const SHOWN_CHARACTERS = 600;

/** The start of a waiting prompt, with a way to read the rest if there is more. */
export function EntryText({ text, isMatch }: { text: string; isMatch: boolean }) {
  const box = useRef<HTMLParagraphElement>(null);
  const [chosen, setWhole] = useState<boolean>();
  const isWhole = chosen ?? isMatch;
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => {
    const element = box.current!;
    const observer = new ResizeObserver(() =>
      setOverflows(element.scrollHeight > element.clientHeight + 1),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, [text]);
  const hasMore = overflows || text.length > SHOWN_CHARACTERS || text.trim().includes("\n");
  return (
    <>
      <p ref={box} className={isWhole ? "entry-text verbatim" : "entry-text clamped"}>
        {isWhole ? text : shortened(text, SHOWN_CHARACTERS)}
      </p>
      {(hasMore || isWhole) && (
        <button className="link" aria-expanded={isWhole} onClick={() => setWhole(!isWhole)}>
          {isWhole ? "Show less" : "Show all"}
        </button>
      )}
    </>
  );
}

import { Fragment } from "react";
import { spanFinder } from "./words";

/** A text in which the words of a query are marked. */
export function Marked({ text, query }: { text: string; query: string }) {
  const spans = spanFinder(query)(text);
  return (
    <>
      {spans.map(([start, end], index) => (
        <Fragment key={start}>
          {text.slice(spans[index - 1]?.[1] ?? 0, start)}
          <mark>{text.slice(start, end)}</mark>
        </Fragment>
      ))}
      {text.slice(spans.at(-1)?.[1] ?? 0)}
    </>
  );
}

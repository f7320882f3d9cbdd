import { spanFinder } from "../../search/words";

// The server doesn't search thoughts, tool calls or labels.
const SEARCHED = ":scope > :is(p, .markdown, .files), .entry-text";
const HIGHLIGHT = "match";
const MOST_MARKED = 1000;

/**
 * Highlights the query's words in the element that `useMark` marked, and goes to the longest run
 * of them. Turns change size as they are drawn, so it keeps that in view until the reader takes over.
 */
export function showMatch(page: HTMLElement, query: string): () => void {
  const findSpans = spanFinder(query);
  // Firefox has this only from version 140.
  const highlights = CSS.highlights as HighlightRegistry | undefined;
  const listening = new AbortController();
  let match: HTMLElement | null = null;
  let best: Range | undefined;
  let isSteering = true;

  const keepInView = () => isSteering && match && scrollTo(match, best);
  const resizes = new ResizeObserver(keepInView);
  const update = (changes: MutationRecord[] = []) => {
    const before = match;
    match = page.querySelector("[aria-current=location]");
    if (match === before && !changes.some(({ target }) => match?.contains(target))) return;
    const ranges = match ? rangesIn(match, findSpans) : [];
    highlights?.set(
      HIGHLIGHT,
      ranges.reduce((all, each) => all.add(each), new Highlight()),
    );
    best = ranges.toSorted((a, b) => lengthOf(b) - lengthOf(a))[0];
    if (!match || !isSteering) return;
    if (match !== before) match.focus({ preventScroll: true });
    for (const box of page.querySelectorAll(".transcript, .turns")) resizes.observe(box);
    keepInView();
  };
  const mutations = new MutationObserver(update);
  mutations.observe(page, {
    childList: true,
    characterData: true,
    subtree: true,
    attributeFilter: ["aria-current"],
  });
  update();
  const passive = { signal: listening.signal, capture: true, passive: true };
  for (const type of ["wheel", "pointerdown", "keydown", "input"])
    addEventListener(type, () => (isSteering = false), passive);
  return () => {
    listening.abort();
    mutations.disconnect();
    resizes.disconnect();
    highlights?.delete(HIGHLIGHT);
  };
}

const lengthOf = ({ startOffset, endOffset }: Range) => endOffset - startOffset;

function rangesIn(match: HTMLElement, findSpans: ReturnType<typeof spanFinder>): Range[] {
  const ranges: Range[] = [];
  for (const box of match.querySelectorAll(SEARCHED)) {
    const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT);
    for (let text; (text = texts.nextNode());) {
      for (const [start, end] of findSpans(text.nodeValue ?? "")) {
        const range = new Range();
        range.setStart(text, start);
        range.setEnd(text, end);
        if (ranges.push(range) === MOST_MARKED) return ranges;
      }
    }
  }
  return ranges;
}

/** It puts the words, or else the element's start, a third of the way down. */
function scrollTo(match: HTMLElement, words: Range | undefined): void {
  // This also scrolls a code block or a table that holds them.
  words?.startContainer.parentElement?.scrollIntoView({ block: "nearest" });
  const scroller = match.closest(".transcript, .docked")!;
  const { top, height } = scroller.getBoundingClientRect();
  scroller.scrollTop += (words ?? match).getBoundingClientRect().top - top - height / 3;
}

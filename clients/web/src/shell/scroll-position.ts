import { optionOf, setOptions } from "./address";

const SETTLE_MS = 200;

/** Scrolls to the place that the address names, and keeps the address up with later scrolling. */
export function syncScrollPosition(scroller: HTMLElement): () => void {
  const listening = new AbortController();
  const passive = { signal: listening.signal, capture: true, passive: true };
  let wanted: number | undefined = Number(optionOf("y")) || 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  // The page grows as its data comes, so the place may not be there yet.
  const observer = new MutationObserver(() => restore());
  const stopRestoring = () => {
    wanted = undefined;
    observer.disconnect();
  };
  const restore = () => {
    if (wanted === undefined) return;
    scroller.scrollTop = wanted;
    if (scroller.scrollTop >= wanted - 1) stopRestoring();
  };
  const note = () => {
    const y = Math.round(scroller.scrollTop);
    if (wanted === undefined) setOptions({ y: y > 0 ? String(y) : "" });
  };
  const noteSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(note, SETTLE_MS);
  };

  observer.observe(scroller, { childList: true, subtree: true });
  restore();
  for (const type of ["wheel", "pointerdown", "keydown"])
    addEventListener(type, stopRestoring, passive);
  scroller.addEventListener("scroll", noteSoon, passive);
  // A click may be the last thing that happens on this page.
  addEventListener("click", note, passive);
  return () => {
    clearTimeout(timer);
    observer.disconnect();
    listening.abort();
  };
}

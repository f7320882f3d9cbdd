/** When the focused control goes, as Remove does, the focus stays at its place. */
export function preserveFocus(root: HTMLElement): () => void {
  let focused: Node | null = null;
  const note = ({ target }: FocusEvent) => (focused = target as Node);
  const observer = new MutationObserver((changes) => {
    if (document.activeElement !== document.body) return;
    const removal = changes.findLast(({ removedNodes }) =>
      [...removedNodes].some((node) => node.contains(focused)),
    );
    if (!removal) return;
    // Never another control, which a second Enter would set off.
    const row = [removal.nextSibling, removal.previousSibling].find(
      (node) => node instanceof HTMLLIElement && node.isConnected,
    );
    focusNear((row ?? (removal.target.isConnected ? removal.target : root)) as HTMLElement);
  });
  root.addEventListener("focusin", note);
  observer.observe(root, { childList: true, subtree: true });
  return () => {
    root.removeEventListener("focusin", note);
    observer.disconnect();
  };
}

/** A box that isn't drawn takes no focus, and then its parent does. */
function focusNear(box: HTMLElement): void {
  if (!box.hasAttribute("tabindex")) box.tabIndex = -1;
  box.focus({ preventScroll: true });
  if (document.activeElement !== box && box.parentElement) focusNear(box.parentElement);
}

import { go, paths } from "../shell/routes";

export const SEARCH_BOX = "search-box";

/** Ctrl+K or ⌘K opens the search. Returns the function that stops listening. */
export function listenForSearchKey(): () => void {
  const open = (event: KeyboardEvent) => {
    const hasModifier = /Mac OS/.test(navigator.userAgent) ? event.metaKey : event.ctrlKey;
    if (event.key !== "k" || !hasModifier || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    const box = document.getElementById(SEARCH_BOX);
    if (box instanceof HTMLInputElement) {
      box.focus();
      box.select();
    } else go(paths.search);
  };
  addEventListener("keydown", open);
  return () => removeEventListener("keydown", open);
}

/** What follows `?` in the address: a page's search, filters, length and scroll position. */
import { useSyncExternalStore } from "react";

const MOST_PAGES = 100;

let address = location.hash;
let navigations = 0;
const lastAddressOf = new Map([[pathOf(address), address]]);
const listeners = new Set<() => void>();

addEventListener("hashchange", () => {
  navigations++;
  setAddress(location.hash);
});

export function usePath(): string {
  return useSyncExternalStore(subscribe, () => pathOf(address));
}

/** It changes with each move to another address, also within one page. */
export function useNavigationCount(): number {
  return useSyncExternalStore(subscribe, () => navigations);
}

/** The address of a page as it was left. */
export function asLeft(path: string): string {
  return lastAddressOf.get(path) ?? path;
}

export function optionOf(name: string): string {
  return options().get(name) ?? "";
}

/** An empty value takes its option out. It makes no new step in the history. */
export function setOptions(changes: Record<string, string>): void {
  const next = options();
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  const changed = pathOf(address) + (next.size > 0 ? `?${next}` : "");
  // The browser's address changes a moment before it says so.
  if (changed === address || pathOf(location.hash) !== pathOf(address)) return;
  try {
    history.replaceState(null, "", changed);
  } catch {
    // Safari takes only so many changes a second. The next one catches up.
  }
  setAddress(changed);
}

/** A filter of the page's list. With `choices`, any other value counts as none. */
export function useFilter<T extends string = string>(
  name: string,
  choices?: readonly (readonly [T, string])[],
): [T | "", (value: string) => void] {
  const value = useOption(name) as T;
  const isValid = !choices || choices.some(([choice]) => choice === value);
  return [isValid ? value : "", (next) => setOptions({ [name]: next, pages: "" })];
}

export function useFlag(name: string): [boolean, (on: boolean) => void] {
  const [value, set] = useFilter(name);
  return [!!value, (on) => set(on ? "yes" : "")];
}

/** How many pages of its list the page shows. */
export function usePageCount(): [number, (count: number) => void] {
  const count = Math.min(Math.max(parseInt(useOption("pages")) || 1, 1), MOST_PAGES);
  return [count, (next) => setOptions({ pages: String(next) })];
}

function useOption(name: string): string {
  return useSyncExternalStore(subscribe, () => optionOf(name));
}

function pathOf(hash: string): string {
  return hash.split("?")[0] || "#/";
}

function options(): URLSearchParams {
  return new URLSearchParams(address.slice(pathOf(address).length));
}

function setAddress(next: string): void {
  lastAddressOf.set(pathOf(next), (address = next));
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** State that outlasts a reload or a visit to another page, for what someone typed or attached. */
import { useCallback, useState, useSyncExternalStore } from "react";
import { useAccount } from "./account";

export type SetTabState<T> = (next: T | ((now: T) => T)) => void;

const values = new Map<string, unknown>();
const listeners = new Set<() => void>();

/** Its setter still works once the page has been left, as when an upload ends. */
export function useTabState<T>(name: string, empty: T): [T, SetTabState<T>] {
  return useStored(`${useAccount().me.name}/${name}`, empty);
}

/** The same for what the server answered, which doesn't count as a draft. */
export function useTabNote<T>(name: string, empty: T): [T, SetTabState<T>] {
  return useStored(`/${useAccount().me.name}/${name}`, empty);
}

function useStored<T>(key: string, empty: T): [T, SetTabState<T>] {
  const [nothing] = useState(empty);
  const value = useSyncExternalStore(subscribe, () => read(key, nothing));
  const setValue = useCallback<SetTabState<T>>(
    (next) => write(key, next instanceof Function ? next(read(key, nothing)) : next),
    [key, nothing],
  );
  return [value, setValue];
}

export function without<T>(record: Record<string, T>, ...keys: string[]): Record<string, T> {
  return Object.fromEntries(Object.entries(record).filter(([key]) => !keys.includes(key)));
}

/** How many drafts, edits and half-filled forms this tab holds for a name. */
export function countDrafts(name: string): number {
  const keys = new Set([...values.keys(), ...Object.keys(sessionStorage)]);
  return [...keys].filter((key) => key.startsWith(`${name}/`) && !isEmpty(read(key, ""))).length;
}

export function clearTabState(): void {
  values.clear();
  sessionStorage.clear();
}

function isEmpty(value: unknown): boolean {
  return typeof value === "string" ? value === "" : Object.keys(value as object).length === 0;
}

function read<T>(key: string, empty: T): T {
  if (!values.has(key)) values.set(key, JSON.parse(sessionStorage.getItem(key) ?? "null"));
  return (values.get(key) as T | null) ?? empty;
}

function write(key: string, value: unknown): void {
  values.set(key, value);
  // First, so that an older text can't come back if the new one is over the browser's quota.
  sessionStorage.removeItem(key);
  try {
    if (!isEmpty(value)) sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // It is still on the page.
  }
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

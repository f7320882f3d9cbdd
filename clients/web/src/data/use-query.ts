import { useCallback, useEffect, useReducer, useState } from "react";
import type { Client, Methods, Params, Result } from "turnkeeper-client";
import { usePageCount } from "../shell/address";
import { useAccount } from "./account";

const RELOAD_GAP_MS = 500;
export const LONGEST_PAGE = 1000;

/** Calls `refresh` whenever a result may have changed, and returns the function that stops that. */
export type Trigger = (client: Client, refresh: () => void) => () => void;

/** While it loads again, it keeps the last `data`. */
export interface Query<T> {
  data?: T;
  error?: Error;
  /** Whether `data` answers other parameters than the present ones. */
  isOutdated: boolean;
  reload: () => void;
}

export interface PagedQuery<T> extends Query<T[]> {
  loadMore?: () => void;
}

type PagedMethod =
  "session.search" | "task.list" | "task.runs" | "token.list" | "webhook.deliveries";

export function useQuery<M extends keyof Methods>(
  method: M,
  params: Params<M>,
  trigger?: Trigger,
): Query<Result<M>> {
  const json = JSON.stringify(params);
  const load = useCallback(
    (client: Client) => client.call(method, JSON.parse(json) as Params<M>),
    [method, json],
  );
  return useLoaded(load, trigger);
}

export function usePages<M extends PagedMethod>(
  method: M,
  params: Params<M>,
  trigger?: Trigger,
): PagedQuery<Result<M>> {
  const json = JSON.stringify(params);
  const [count, setCount] = usePageCount();
  const load = useCallback(
    (client: Client) =>
      loadPages(client, method, JSON.parse(json) as Params<M>, (pages) => pages.length >= count),
    [method, json, count],
  );
  const query = useLoaded(load, trigger);
  const loadMore = () => setCount(count + 1);
  return query.data?.at(-1)?.nextCursor ? { ...query, loadMore } : query;
}

/** Every page, unless those so far are enough. */
export async function loadPages<M extends PagedMethod>(
  client: Client,
  method: M,
  params: Params<M>,
  areEnough: (pages: Result<M>[]) => boolean = () => false,
): Promise<Result<M>[]> {
  const pages: Result<M>[] = [];
  do {
    pages.push(await client.call(method, { ...params, cursor: pages.at(-1)?.nextCursor }));
  } while (pages.at(-1)?.nextCursor && !areEnough(pages));
  return pages;
}

/** `load` must stay the same function for as long as it means the same. */
export function useLoaded<T>(load: (client: Client) => Promise<T>, trigger?: Trigger): Query<T> {
  const { client } = useAccount();
  const [outcome, setOutcome] = useState<{ data?: T; error?: Error; from?: typeof load }>({});
  const [reloads, reload] = useReducer((count: number) => count + 1, 0);

  useEffect(() => {
    let [wanted, stale, busy] = [true, false, false];
    const catchUp = async () => {
      for (
        busy = true;
        stale && wanted;
        await new Promise((done) => setTimeout(done, RELOAD_GAP_MS))
      ) {
        stale = false;
        const next = await load(client).then(
          (data) => ({ data }),
          (error: Error) => ({ error }),
        );
        if (wanted) setOutcome({ ...next, from: load });
      }
      busy = false;
    };
    const refresh = () => {
      stale = true;
      if (!busy) void catchUp();
    };
    // The trigger subscribes first, so that no change falls between the two.
    const stops = [trigger?.(client, refresh), client.whenOnline(refresh)];
    return () => {
      wanted = false;
      for (const stop of stops) stop?.();
    };
  }, [client, load, trigger, reloads]);

  const { data, error, from } = outcome;
  return { data, error, isOutdated: from !== load, reload };
}

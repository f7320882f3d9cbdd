import { useEffect, useState, useSyncExternalStore } from "react";
import { dateAndTime, duration, fromNow } from "../text/wording";

const TICK_MS = 20_000;
const listeners = new Set<() => void>();
let now = Date.now();

setInterval(() => {
  now = Date.now();
  for (const listener of listeners) listener();
}, TICK_MS);

function onTick(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** To the second, for the few things that count. */
export function useNow(): number {
  const [moment, setMoment] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setMoment(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return moment;
}

/** As a timer, it isn't read out at each change. */
export function Countdown({ to }: { to: string }) {
  const left = Date.parse(to) - useNow();
  return <span role="timer">{left < 1000 ? "in a moment" : `in ${duration(left)}`}</span>;
}

export function Time({ at }: { at: string }) {
  return <time dateTime={at}>{dateAndTime(at)}</time>;
}

export function RelativeTime({ at }: { at: string }) {
  const words = fromNow(
    at,
    useSyncExternalStore(onTick, () => now),
  );
  return (
    <time dateTime={at} title={dateAndTime(at)}>
      {words}
    </time>
  );
}

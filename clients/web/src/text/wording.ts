const MINUTE_MS = 60_000;
const UNITS = [
  ["day", 24 * 60],
  ["hour", 60],
  ["minute", 1],
] as const;
const DAY_AND_TIME = {
  weekday: "short",
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
  timeZoneName: "short",
} as const;

const relative = new Intl.RelativeTimeFormat("en");
const thisYear = new Intl.DateTimeFormat(undefined, DAY_AND_TIME);
const otherYear = new Intl.DateTimeFormat(undefined, { ...DAY_AND_TIME, year: "numeric" });

export function dateAndTime(at: string): string {
  const moment = new Date(at);
  return (moment.getFullYear() === new Date().getFullYear() ? thisYear : otherYear).format(moment);
}

/** On another clock than the reader's. It throws for a zone that the browser doesn't know. */
export function dateAndTimeIn(timeZone: string, at: string): string {
  return new Date(at).toLocaleString(undefined, { ...DAY_AND_TIME, year: "numeric", timeZone });
}

export function fromNow(at: string, now: number): string {
  const minutes = (Date.parse(at) - now) / MINUTE_MS;
  const [unit, length] = UNITS.find(([, length]) => Math.abs(minutes) >= length) ?? [];
  return unit
    ? relative.format(Math.round(minutes / length), unit)
    : minutes > 0.5
      ? "in a moment"
      : "just now";
}

export function duration(ms: number): string {
  if (ms < MINUTE_MS) return `${Math.round(ms / 1000)} s`;
  const minutes = Math.round(ms / MINUTE_MS);
  if (minutes < 120) return `${minutes} min`;
  return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
}

export function cost(usd: number | undefined): string {
  return usd === undefined ? "cost unknown" : `$${usd.toFixed(usd > 0 && usd < 0.005 ? 4 : 2)}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The server's messages start in lower case, and have no full stop. */
export function sentence(message: string): string {
  return message.charAt(0).toUpperCase() + message.slice(1) + (/[.!?]$/.test(message) ? "" : ".");
}

export function listed(names: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}

export function firstLine(text: string, length = 80): string {
  const start = text.trimStart().slice(0, length + 1);
  return shortened(start.split(/[\r\n]/)[0] ?? "", length);
}

/** Cut between words. Only a word that fills most of the room is cut, between its characters. */
export function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  const start = text.slice(0, length + 1);
  const gap = start.search(/\s\S*$/);
  const splitsPair = /[\udc00-\udfff]$/.test(start);
  return `${start.slice(0, gap >= length / 2 ? gap : length - Number(splitsPair)).trimEnd()}…`;
}

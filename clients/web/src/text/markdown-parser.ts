/** Gives the worker one text at a time, and ends it when a text takes too long. */
import { startWorker } from "./workers";

export type Tree = string | { tag: string; props: object; children: Tree[] };

interface Job {
  text: string;
  done: (trees: Tree[] | undefined) => void;
}

const TIMEOUT_MS = 4000;

const waiting = new Set<Job>();
let current: Job | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
let worker: Worker | undefined = start();

/** Calls back with undefined if it gives up. Returns the function that withdraws a waiting text. */
export function parseMarkdown(text: string, done: Job["done"]): () => void {
  const job = { text, done };
  waiting.add(job);
  if (!current) next();
  return () => waiting.delete(job);
}

function start(): Worker {
  const started = startWorker("markdown");
  started.onerror = giveUp;
  started.onmessage = ({ data }: MessageEvent<"begun" | Tree[] | undefined>) => {
    // Loading the worker over a slow line doesn't count against a text.
    if (data === "begun") timer = setTimeout(giveUp, TIMEOUT_MS);
    else finish(data);
  };
  return started;
}

function next(): void {
  [current] = waiting;
  if (!current) return;
  waiting.delete(current);
  (worker ??= start()).postMessage(current.text);
}

function finish(trees: Tree[] | undefined): void {
  clearTimeout(timer);
  current?.done(trees);
  next();
}

function giveUp(): void {
  worker?.terminate();
  worker = undefined;
  finish(undefined);
}

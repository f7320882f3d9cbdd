import { startWorker, type WorkerName } from "./workers";

interface Job<Input, Output> {
  input: Input;
  done: (output: Output | undefined) => void;
}

const TIMEOUT_MS = 4000;

/** Gives a worker one job at a time, and ends it when a job takes too long. */
export class WorkerQueue<Input, Output> {
  readonly #name: WorkerName;
  readonly #waiting = new Set<Job<Input, Output>>();
  #current: Job<Input, Output> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #worker: Worker | undefined;

  constructor(name: WorkerName) {
    this.#name = name;
  }

  /** Calls back with undefined if it gives up. Returns the function that withdraws a waiting job. */
  run(input: Input, done: Job<Input, Output>["done"]): () => void {
    const job = { input, done };
    this.#waiting.add(job);
    if (!this.#current) this.#next();
    return () => this.#waiting.delete(job);
  }

  /** Loads the worker, which otherwise waits for the first job. */
  start(): Worker {
    if (this.#worker) return this.#worker;
    const worker = (this.#worker = startWorker(this.#name));
    worker.onerror = () => this.#giveUp();
    worker.onmessage = ({ data }: MessageEvent<"begun" | Output | undefined>) => {
      // Loading the worker over a slow line doesn't count against a job.
      if (data === "begun") this.#timer = setTimeout(() => this.#giveUp(), TIMEOUT_MS);
      else this.#finish(data);
    };
    return worker;
  }

  #next(): void {
    [this.#current] = this.#waiting;
    if (!this.#current) return;
    this.#waiting.delete(this.#current);
    this.start().postMessage(this.#current.input);
  }

  #finish(output: Output | undefined): void {
    clearTimeout(this.#timer);
    this.#current?.done(output);
    this.#next();
  }

  #giveUp(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#finish(undefined);
  }
}

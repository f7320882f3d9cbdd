/** The two arguments of React's `useSyncExternalStore`. */
export interface Store<T> {
  readonly subscribe: (listener: () => void) => () => void;
  readonly getSnapshot: () => T;
}

/** Builds its snapshot only when asked, and gives the same object until something changes. */
export abstract class Observable<T> implements Store<T> {
  #listeners = new Set<() => void>();
  #snapshot: T | undefined;

  readonly getSnapshot = (): T => (this.#snapshot ??= this.view());

  readonly subscribe = (listener: () => void): (() => void) => {
    const own = () => listener();
    this.#listeners.add(own);
    if (this.#listeners.size === 1) this.start();
    return () => {
      if (this.#listeners.delete(own) && this.#listeners.size === 0) this.stop();
    };
  };

  protected abstract view(): T;

  /** The first listener has come. */
  protected start(): void {}

  /** The last listener has gone. */
  protected stop(): void {}

  protected changed(): void {
    this.#snapshot = undefined;
    for (const listener of [...this.#listeners]) callListener(listener);
  }
}

/** A listener that throws is reported, and costs the others nothing. */
export function callListener(listener: () => void): void {
  try {
    listener();
  } catch (error) {
    queueMicrotask(() => {
      throw error;
    });
  }
}

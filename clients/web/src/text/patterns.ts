import { startWorker } from "./workers";

const TIMEOUT_MS = 1000;

/** Whether a text matches an agent's pattern, or undefined if that is invalid or too slow to say. */
export async function matches(pattern: string, text: string): Promise<boolean | undefined> {
  const worker = startWorker("pattern");
  const verdict = await new Promise<boolean | undefined>((resolve) => {
    worker.onerror = () => resolve(undefined);
    worker.onmessage = ({ data }: MessageEvent<"begun" | boolean | undefined>) => {
      if (data === "begun") setTimeout(() => resolve(undefined), TIMEOUT_MS);
      else resolve(data);
    };
    worker.postMessage([pattern, text]);
  });
  worker.terminate();
  return verdict;
}

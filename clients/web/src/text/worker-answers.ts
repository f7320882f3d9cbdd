/** A worker's side of a `WorkerQueue`. A job that throws is answered with undefined. */
export function answerWith<Input>(work: (input: Input) => unknown): void {
  onmessage = ({ data }: MessageEvent<Input>) => {
    postMessage("begun");
    try {
      postMessage(work(data));
    } catch {
      postMessage(undefined);
    }
  };
}

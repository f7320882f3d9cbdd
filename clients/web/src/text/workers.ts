interface TrustedTypes {
  createPolicy: <Rules>(name: string, rules: Rules) => Rules;
}

// The Content-Security-Policy takes a script's address only from a policy.
const rules = { createScriptURL: (name: string) => `assets/${name}-worker.js` };
const { trustedTypes } = window as { trustedTypes?: TrustedTypes };
const policy = trustedTypes?.createPolicy("workers", rules) ?? rules;

export type WorkerName = "highlight" | "markdown" | "pattern";

/** For work on an agent's text that could take long enough to freeze the page. */
export function startWorker(name: WorkerName): Worker {
  return new Worker(policy.createScriptURL(name), { type: "module" });
}

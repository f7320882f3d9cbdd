import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Transcript } from "turnkeeper-client";

const cases = JSON.parse(readFileSync(process.env.FOLDS, "utf8"), (_, value) =>
  value?.$repeat ? value.$repeat[0].repeat(value.$repeat[1]) : value,
);

function folded(log, transcript = new Transcript()) {
  for (const entry of log) transcript.apply(entry);
  return transcript;
}

for (const [name, { log, messages }] of Object.entries(cases)) {
  test(`${name}, from a page taken at any point`, () => {
    for (let seen = 0; seen <= log.length; seen++) {
      const earlier = folded(log.slice(0, seen));
      const resumed = new Transcript(earlier.messages);
      for (const { requestId } of log) {
        const waiting = earlier.contentOf(requestId);
        if (waiting) resumed.expect(requestId, waiting);
      }
      assert.deepEqual(folded(log.slice(seen), resumed).messages, messages);
    }
  });
}

test("what the log says of an older turn is kept for its page, which may be older still", () => {
  const prompt = { role: "user", text: "Edit.", requestId: "turn", seq: 2, state: "interrupted" };
  const changes = { files: [], totalFiles: 1, additions: 0, deletions: 0 };
  const transcript = folded([
    { kind: "changes", requestId: "turn", changes },
    {
      kind: "action",
      requestId: "undo",
      type: "undo",
      undoes: { actionId: "turn", turnId: "turn" },
    },
  ]);
  transcript.prepend([prompt]);
  assert.deepEqual(transcript.messages, [{ ...prompt, changes, undoneBy: "undo" }]);
});

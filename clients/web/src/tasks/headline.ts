/** The night at a glance, in the words of `turnkeeper digest`. */
import type { Digest, Totals } from "turnkeeper-client";
import { cost, counted } from "../text/wording";
import { waitsInWords } from "./status";

export function headlineOf(digest: Digest): string {
  const { runs, prompts, promptsCompleted, waits = 0 } = digest.totals;
  const sentences = [
    runs > 0 && `${counted(runs, "run")}: ${resultsOf(digest)}.`,
    prompts > 0 && `${promptsCompleted} of ${counted(prompts, "prompt")} completed.`,
    waits > 0 && `${waitsInWords(waits)}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "Nothing has ended.";
}

export function spendingOf({ costUsd, unknownCosts }: Totals): string {
  return costUsd === undefined
    ? ""
    : `, for ${unknownCosts > 0 ? "at least " : ""}${cost(costUsd)}`;
}

/** Each run counts once, so "done" is for those that haven't landed. */
function resultsOf({ totals, runs }: Digest): string {
  const { runsLanded = 0, runsInReview = 0 } = totals;
  const others = runs.filter(({ result }) => result !== "done" && result !== "review");
  const left = others.filter(({ landing }) => landing?.state !== "landed");
  const done = totals.runsDone + others.length - left.length - runsLanded;
  const badResults = [...new Set(left.map(({ result }) => result))].sort().join(" or ");
  const counts = [
    [runsLanded, "landed"],
    [done, "done"],
    [runsInReview, "in review"],
    [totals.runs - runsLanded - done - runsInReview, badResults || "not done"],
  ] as const;
  return counts
    .filter(([count]) => count > 0)
    .map(([count, result]) => `${count} ${result}`)
    .join(", ");
}

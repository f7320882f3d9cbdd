/** The four things that usage is measured in, each as a number to draw and as words. */
import type { Usage } from "turnkeeper-client";
import { cost, duration } from "../text/wording";

export interface Measure {
  label: string;
  /** Undefined if it is unknown. */
  amount: (usage: Usage) => number | undefined;
  /** How many turns it is unknown for. */
  unknown: (usage: Usage) => number;
  spell: (amount: number) => string;
}

const brief = new Intl.NumberFormat(undefined, { notation: "compact", maximumFractionDigits: 1 });
const spell = (amount: number) => (amount < 1e6 ? amount.toLocaleString() : brief.format(amount));
const unknown = () => 0;

export const MEASURES = {
  cost: {
    label: "Cost",
    amount: (usage) => usage.costUsd,
    unknown: (usage) => usage.unknownCosts,
    spell: cost,
  },
  tokens: {
    label: "Tokens",
    amount: (usage) => usage.tokens,
    unknown: (usage) => usage.unknownTokens,
    spell,
  },
  turns: { label: "Turns", amount: (usage) => usage.turns, unknown, spell },
  time: { label: "Time", amount: (usage) => usage.durationMs, unknown, spell: duration },
} satisfies Record<string, Measure>;

export function inWords(measure: Measure, usage: Usage): string {
  const amount = measure.amount(usage);
  if (amount === undefined) return "unknown";
  return `${measure.unknown(usage) > 0 ? "at least " : ""}${measure.spell(amount)}`;
}

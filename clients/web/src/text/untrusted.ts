/** Agents send JSON of any shape. These read the expected one, and give nothing for another. */
import type { JsonObject } from "turnkeeper-client";

export function asObject(value: unknown): JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value)
    ? (value as JsonObject)
    : {};
}

export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === "number" ? value : undefined;
}

// The one exception is the selector that makes a symbol an emoji.
const HIDDEN = /(?![\n\t]|\ufe0f)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const spelled = (hidden: string) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`;

/** Spells out what a browser would hide or let reorder the text, as in a command to approve. */
export function revealed(text: string): string {
  return text.replace(HIDDEN, spelled);
}

/** For the name of a file or a branch, in which a tab or a line break is as odd. */
export function revealedName(name: string): string {
  return revealed(name).replace(/[\n\t]/g, spelled);
}

/** For what a program printed or a file holds, where a line may end as it does on Windows. */
export function revealedLines(text: string): string {
  return revealed(text.replaceAll("\r\n", "\n"));
}

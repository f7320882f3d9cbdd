/** Comments on the lines of a diff, which are collected into one reply. */
import { createContext } from "react";
import { type SetTabState, useTabState } from "../../data/use-tab-state";
import { shortened } from "../../text/wording";
import type { Line } from "./patch";

export interface Comment {
  path: string;
  number: number;
  isDeleted: boolean;
  quote: string;
  text: string;
}

/** By `keyOf`. */
export type Comments = Record<string, Comment>;

const LONGEST_QUOTE = 300;

/** A diff takes comments only inside this. */
export const CommentsContext = createContext<[Comments, SetTabState<Comments>] | undefined>(
  undefined,
);

export function useComments(sessionId: string) {
  return useTabState<Comments>(`comments/${sessionId}`, {});
}

export function commentOn(path: string, { number, sign, text }: Line): Comment {
  return { path, number, isDeleted: sign === "-", quote: shortened(text, LONGEST_QUOTE), text: "" };
}

/** With the quote in it, a comment never shows under other code that has taken its line's place. */
export function keyOf({ path, number, isDeleted, quote }: Comment): string {
  return JSON.stringify([path, number, isDeleted, quote]);
}

export function lineOf({ number, isDeleted }: Comment): string {
  return `${isDeleted ? "deleted line" : "line"} ${number}`;
}

/** Those that say something, by file and line. */
export function written(comments: Comments): Comment[] {
  return Object.values(comments)
    .filter(({ text }) => text.trim())
    .sort(
      (a, b) => a.path.localeCompare(b.path) || a.number - b.number || +b.isDeleted - +a.isDeleted,
    );
}

export function asPrompt(message: string, comments: Comment[]): string {
  const paragraphs = comments.map(
    (each) =>
      `In ${JSON.stringify(each.path)}, ${lineOf(each)}:\n> ${each.quote}\n\n${each.text.trim()}`,
  );
  return [message.trim(), ...paragraphs].filter(Boolean).join("\n\n");
}

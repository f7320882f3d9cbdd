/** Finds a query's words in a text, to mark them. What counts as a match is the server's to say. */

export type Span = [start: number, end: number];

// In these scripts a word is found only by its start.
const SPACED = String.raw`[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\d]`;
const WORDS = new RegExp(String.raw`(${SPACED}+)|(?:(?!${SPACED})[\p{L}\p{M}\p{N}])+`, "gu");
const ACCENTED_OR_WIDE = /[\u00c0-\u024f\u0386-\u04ff\u1e00-\u1fff\uff01-\uff5e]/g;
const SHORTEST_PREFIX = 3;
const MOST_WORDS = 16;

/** Words that stand side by side make one span. */
export function spanFinder(query: string): (text: string) => Span[] {
  const patterns = [...plain(query.normalize()).matchAll(WORDS)]
    .slice(0, MOST_WORDS)
    .map(([word, spaced]) => {
      if (!spaced) return word;
      return `(?<!${SPACED})${word}${word.length < SHORTEST_PREFIX ? `(?!${SPACED})` : `${SPACED}*`}`;
    });
  if (patterns.length === 0) return () => [];
  const anyWord = `(?:${patterns.join("|")})`;
  const phrase = new RegExp(`${anyWord}(?: ?${anyWord}){0,${MOST_WORDS}}`, "giu");
  return (text) =>
    Array.from(plain(text).matchAll(phrase), (found) => [
      found.index,
      found.index + found[0].length,
    ]);
}

/** It keeps the text's length, so that a place in one is the same place in the other. */
function plain(text: string): string {
  return text.replace(ACCENTED_OR_WIDE, (letter) => letter.normalize("NFKD").charAt(0));
}

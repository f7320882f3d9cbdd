/** Matches off the page's thread, since a short pattern can take years on a short text. */

onmessage = ({ data: [pattern, text] }: MessageEvent<[string, string]>) => {
  postMessage("begun");
  postMessage(compiled(pattern)?.test(text));
};

/** JSON Schema wants the Unicode flag, which refuses escapes that other languages allow. */
function compiled(pattern: string): RegExp | undefined {
  for (const flags of ["u", ""]) {
    try {
      return new RegExp(pattern, flags);
    } catch {
      continue;
    }
  }
  return undefined;
}

/** Reads a patch in git's form. It may have been cut anywhere, and is never refused. */

export interface Line {
  sign: "+" | "-" | " ";
  /** Without its line ending. */
  text: string;
  /** Its number in the new file, or for a deleted line in the old one. */
  number: number;
  oldNumber?: number;
  ending: "lf" | "crlf" | "none";
}

export interface Hunk {
  heading: string;
  lines: Line[];
}

export interface FilePatch {
  hunks: Hunk[];
  oldMode?: string;
  newMode?: string;
}

const FILE_START = "diff --git ";
const HUNK_START = /^@@ -(\d+)\S* \+(\d+)/;
const MODE = /^(?:(old|deleted file)|new|new file) mode (\d+)$/;
const ESCAPES: Partial<Record<string, string>> = {
  a: "\x07",
  b: "\b",
  t: "\t",
  n: "\n",
  v: "\v",
  f: "\f",
  r: "\r",
  '"': '"',
  "\\": "\\",
};

/** The text for each path. Git gives two for a file that became a link, and here they are one. */
export function splitPatch(patch: string): Map<string, string> {
  const texts = new Map<string, string>();
  for (const text of `\n${patch}`.split(`\n${FILE_START}`).slice(1)) {
    const path = pathOf(text);
    texts.set(path, `${texts.get(path) ?? ""}${FILE_START}${text}\n`);
  }
  return texts;
}

export function parseFile(text: string): FilePatch {
  const file: FilePatch = { hunks: [] };
  let lines: Line[] | undefined;
  let [oldNumber, newNumber] = [0, 0];
  for (const row of text.split("\n")) {
    const sign = row.charAt(0);
    if (lines && (sign === "+" || sign === "-" || sign === " ")) {
      const ending = row.endsWith("\r") ? "crlf" : "lf";
      const text = row.slice(1, ending === "crlf" ? -1 : undefined);
      const old = sign === "+" ? undefined : oldNumber++;
      lines.push({
        sign,
        text,
        ending,
        oldNumber: old,
        number: old && sign === "-" ? old : newNumber++,
      });
      continue;
    }
    const [last, start, mode] = [lines?.at(-1), HUNK_START.exec(row), MODE.exec(row)];
    if (last && sign === "\\") {
      if (last.ending === "crlf") last.text += "\r";
      last.ending = "none";
    } else if (start) {
      [oldNumber, newNumber] = [Number(start[1]), Number(start[2])];
      file.hunks.push({ heading: row.trimEnd(), lines: (lines = []) });
    } else if (mode) {
      file[mode[1] ? "oldMode" : "newMode"] = mode[2];
    } else {
      lines = undefined;
    }
  }
  return file;
}

/** `text` begins with the file's two names, which are the same unless it was renamed. */
function pathOf(text: string): string {
  const [names = "", ...header] = text.split("\n", 6);
  const renamed = header.find((line) => line.startsWith("rename to "));
  if (renamed) return unquoted(renamed.slice("rename to ".length));
  return unquoted(names.slice((names.length + 1) / 2)).slice("b/".length);
}

/** Git quotes a name as C does. A byte like `\xe9` stays, since the wire spells it so too. */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/(?:\\[0-7]{3})+|\\(.)/g, (escape, letter?: string) => {
    if (letter) return ESCAPES[letter] ?? escape;
    const bytes = escape
      .split("\\")
      .slice(1)
      .map((digits) => parseInt(digits, 8));
    return new TextDecoder().decode(new Uint8Array(bytes));
  });
}

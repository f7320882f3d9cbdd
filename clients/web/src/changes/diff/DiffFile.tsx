import { ShieldAlert } from "lucide-react";
import { type KeyboardEvent, useMemo, useState } from "react";
import type { ChangedFile } from "turnkeeper-client";
import { useQuery } from "../../data/use-query";
import { Button } from "../../ui/Button";
import { Disclosure } from "../../ui/Disclosure";
import { Await } from "../../ui/states";
import { FileLabel } from "../FileLabel";
import { DiffHunk } from "./DiffHunk";
import { type FilePatch, parseFile, splitPatch } from "./patch";

/** The parameters of `changes.get` that say which changes are meant. */
export interface Subject {
  agentSessionId: string;
  actionId?: string;
}

const MODES: Partial<Record<string, string>> = {
  100644: "an ordinary file",
  100755: "an executable file",
  120000: "a symbolic link",
  160000: "a submodule",
};
const STEPS: Partial<Record<string, number>> = { ArrowUp: -1, ArrowDown: 1 };

interface Props {
  subject: Subject;
  file: ChangedFile;
  /** Absent if the patch was cut before this file's end. */
  text?: string;
  isProtected: boolean;
}

export function DiffFile({ subject, file, text, isProtected }: Props) {
  const [isWanted, setWanted] = useState(isProtected);
  const mark = isProtected && (
    <span className="badge warn">
      <ShieldAlert /> Protected
    </span>
  );
  return (
    <Disclosure
      className="diff-file"
      startsOpen
      summary={<FileLabel file={file}>{mark}</FileLabel>}
    >
      {text !== undefined ? (
        <Content key={text} file={file} text={text} />
      ) : isWanted ? (
        <Fetched subject={subject} file={file} />
      ) : (
        <div className="row remark">
          <p className="grow">The diff was too large to include this file.</p>
          <Button onClick={() => setWanted(true)}>Load it</Button>
        </div>
      )}
    </Disclosure>
  );
}

function Fetched({ subject, file }: Pick<Props, "subject" | "file">) {
  const query = useQuery("changes.get", { ...subject, path: file.path });
  return (
    <Await query={query}>
      {({ patch, truncated }) => (
        <>
          <Content file={file} text={splitPatch(patch).get(file.path) ?? ""} />
          {truncated && (
            <p className="remark warn">
              This file’s diff is too large to show whole, and is cut here.
            </p>
          )}
        </>
      )}
    </Await>
  );
}

function Content({ file, text }: { file: ChangedFile; text: string }) {
  const patch = useMemo(() => parseFile(text), [text]);
  const endings = new Set(patch.hunks.flatMap(({ lines }) => lines.map(({ ending }) => ending)));
  // Where all lines end alike, that is said once.
  const marksCrlf = endings.has("lf");
  const remarks = [
    modeInWords(patch),
    endings.has("crlf") && !marksCrlf && "Its lines end in CRLF.",
    patch.hunks.length === 0 && whyNoLines(file),
  ].filter(Boolean);
  return (
    <div onKeyDown={moveBetweenLines}>
      {remarks.length > 0 && <p className="remark">{remarks.join(" ")}</p>}
      {patch.hunks.map((hunk, index) => (
        <DiffHunk key={index} path={file.path} hunk={hunk} marksCrlf={marksCrlf} />
      ))}
    </div>
  );
}

function modeInWords({ oldMode, newMode }: FilePatch): string | undefined {
  const [before, after] = [oldMode, newMode].map(
    (mode) => mode && (MODES[mode] ?? `of mode ${mode}`),
  );
  if (before && after) return `It was ${before}, and is now ${after}.`;
  if ((oldMode ?? newMode) === "100644") return undefined;
  return after ? `It is ${after}.` : before && `It was ${before}.`;
}

function whyNoLines({ status, additions }: ChangedFile): string {
  if (additions === undefined) return "It isn’t text, so there are no lines to show.";
  if (status === "added" || status === "deleted") return "The file is empty.";
  return "Its content is the same.";
}

function moveBetweenLines(event: KeyboardEvent<HTMLElement>): void {
  const [step, from] = [STEPS[event.key], event.target as HTMLElement];
  if (!step || !from.matches(".gutter")) return;
  const gutters = [...event.currentTarget.querySelectorAll<HTMLElement>("button.gutter")];
  event.preventDefault();
  gutters[gutters.indexOf(from) + step]?.focus();
}

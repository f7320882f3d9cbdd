import { FileDiff } from "lucide-react";
import { useCallback, useEffect, useMemo, useState } from "react";
import type { ChangedFile, Client, Diff } from "turnkeeper-client";
import { useLoaded } from "../../data/use-query";
import { counted } from "../../text/wording";
import { Button } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { Await, Empty, More } from "../../ui/states";
import { ChangeFacts } from "../ChangeFacts";
import { DiffFile, type Subject } from "./DiffFile";
import { splitPatch } from "./patch";
import { highlighter } from "./use-colours";

const FILES_A_PAGE = 100;

interface Props {
  subject: Subject;
  /** The diff is fetched again when this changes. */
  version?: string;
  /** These files are marked, and come first. */
  protectedPaths?: readonly string[];
}

export function DiffView({ subject, version, protectedPaths = [] }: Props) {
  const { agentSessionId, actionId } = subject;
  const [path, setPath] = useState("");
  const load = useCallback(
    async (client: Client) => {
      const diff = await client.session(agentSessionId).diff({ actionId, path: path || undefined });
      return { diff, version };
    },
    [agentSessionId, actionId, path, version],
  );
  const query = useLoaded(load);
  // It loads while the diff is on its way.
  useEffect(() => void highlighter.start(), []);
  return (
    <div className="stack diff-view">
      {(query.data?.diff.truncated || path) && <PathFilter onChoose={setPath} />}
      <Await query={query}>
        {({ diff }) => (
          <Files key={path} {...{ subject, diff, protectedPaths }} version={query.data?.version} />
        )}
      </Await>
    </div>
  );
}

function Files({ subject, diff, version, protectedPaths }: Props & { diff: Diff }) {
  const [shown, setShown] = useState(FILES_A_PAGE);
  const texts = useMemo(() => {
    const all = splitPatch(diff.patch);
    // The cut may have fallen inside the last file.
    return diff.truncated ? new Map([...all].slice(0, -1)) : all;
  }, [diff]);
  if (diff.files.length === 0) return <Empty title="No file has changed" icon={FileDiff} />;

  const marked = new Set(protectedPaths);
  const isProtected = ({ path, from = path }: ChangedFile) => marked.has(path) || marked.has(from);
  const files = diff.files.toSorted((a, b) => Number(isProtected(b)) - Number(isProtected(a)));
  const sum = (name: "additions" | "deletions") =>
    files.reduce((total, file) => total + (file[name] ?? 0), 0);
  const totals = {
    files,
    totalFiles: files.length,
    additions: sum("additions"),
    deletions: sum("deletions"),
  };
  return (
    <>
      <div className="facts">
        <ChangeFacts changes={totals} />
        {shown < files.length && <span>The first {counted(shown, "file")} are shown.</span>}
      </div>
      {files.slice(0, shown).map((file) => (
        <DiffFile
          // One that was fetched by itself is out of date when the rest is.
          key={texts.has(file.path) ? file.path : `${version} ${file.path}`}
          subject={subject}
          file={file}
          text={texts.get(file.path)}
          isProtected={isProtected(file)}
        />
      ))}
      <More loadMore={shown < files.length ? () => setShown(shown + FILES_A_PAGE) : undefined} />
    </>
  );
}

/** The way to what a diff had no room even to list. */
function PathFilter({ onChoose }: { onChoose: (path: string) => void }) {
  const [typed, setTyped] = useState("");
  return (
    <form
      className="notice warn path-filter"
      onSubmit={(event) => {
        event.preventDefault();
        onChoose(typed.trim());
      }}
    >
      <p>This diff is too large to load at once.</p>
      <Input
        className="grow mono"
        aria-label="File or folder"
        placeholder="A file or a folder"
        autoCapitalize="none"
        value={typed}
        onChange={setTyped}
      />
      <Button type="submit">Show only that</Button>
    </form>
  );
}

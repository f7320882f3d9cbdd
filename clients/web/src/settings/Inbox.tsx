import type { Ignored } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { listed, sentence } from "../text/wording";
import { ActionButton } from "../ui/Button";
import { Section } from "../ui/Page";
import { Await, Empty, Notice } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { toast } from "../ui/Toasts";

const SUFFIXES = [".md", ".markdown", ".txt", ".json", ".yaml", ".yml"];

export function Inbox() {
  const { client } = useAccount();
  const query = useQuery("inbox.get", {}, onInterval);
  const scan = async () => {
    const { accepted, rejected, unsteady } = await client.call("inbox.scan", {});
    toast(`${accepted} accepted, ${rejected} rejected, ${unsteady} still being written.`);
    query.reload();
  };
  return (
    <Await query={query}>
      {({ folder, trusted, problem, rejections, ignored = [] }) => (
        <>
          <p>
            A task file that you put in <code>{folder}</code> becomes a task. The inbox takes{" "}
            {listed(SUFFIXES)} files. A file {trusted ? "may" : "may not"} set a check or
            permissions.
          </p>
          {problem && <Notice tone="bad">{sentence(problem)}</Notice>}
          <Section
            title="Rejected files"
            actions={<ActionButton run={scan}>Scan now</ActionButton>}
          >
            {rejections.length === 0 && <Empty title="No file has been rejected" />}
            <ul className="list">
              {rejections.map(({ file, reason, rejectedAt }) => (
                <li key={file}>
                  <div className="grow">
                    <p className="strong">{file}</p>
                    <p className="bad">{sentence(reason)}</p>
                  </div>
                  <span className="hint">
                    <RelativeTime at={rejectedAt} />
                  </span>
                </li>
              ))}
            </ul>
          </Section>
          {ignored.length > 0 && <IgnoredFiles files={ignored} />}
        </>
      )}
    </Await>
  );
}

function IgnoredFiles({ files }: { files: readonly Ignored[] }) {
  return (
    <Section title="Ignored files">
      <p className="hint">These stay in the folder, and no task is made of them.</p>
      <ul className="list">
        {files.map(({ file, reason }) => (
          <li key={file}>
            <div className="grow">
              <p className="strong">{file}</p>
              <p className="hint">{sentence(reason)}</p>
            </div>
          </li>
        ))}
      </ul>
    </Section>
  );
}

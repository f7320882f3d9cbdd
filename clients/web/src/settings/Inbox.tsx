import { useAccount } from "../data/account";
import { onInterval } from "../data/triggers";
import { useQuery } from "../data/use-query";
import { sentence } from "../text/wording";
import { ActionButton } from "../ui/Button";
import { Section } from "../ui/Page";
import { Await, Empty, Notice } from "../ui/states";
import { RelativeTime } from "../ui/Time";
import { toast } from "../ui/Toasts";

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
      {({ folder, trusted, problem, rejections }) => (
        <>
          <p>
            Each Markdown, text, JSON or YAML file put in <code>{folder}</code> becomes a task. A
            file {trusted ? "may" : "may not"} set a check or permissions.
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
        </>
      )}
    </Await>
  );
}

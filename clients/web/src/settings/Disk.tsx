import { Search, Trash2 } from "lucide-react";
import { useState } from "react";
import type { DiskUse, PruneItem, PrunePlan } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { inBatches, MOST_AT_ONCE } from "../data/batches";
import { useQuery } from "../data/use-query";
import { counted, sentence } from "../text/wording";
import { useBatchReport } from "../ui/BatchReport";
import { ActionButton } from "../ui/Button";
import { ConfirmButton } from "../ui/Dialog";
import { Checkbox, Field, Select, toggled } from "../ui/Field";
import { Section } from "../ui/Page";
import { Await, Notice } from "../ui/states";
import { RelativeTime } from "../ui/Time";

type Kind = PruneItem["kind"];

const DAY_MS = 24 * 3600 * 1000;
const AGES = [1, 7, 30, 90, 365].map((days) => [`${days}`, counted(days, "day")] as const);
const USES: Record<DiskUse["kind"], string> = {
  sessions: "Sessions",
  runFolders: "Run folders",
  worktrees: "Worktrees",
  checkpoints: "Checkpoints",
  scratch: "Scratch folders",
};
const KINDS: [kind: Kind, choice: string, item: string][] = [
  ["session", "Sessions, with their checkpoints and empty worktrees", "session"],
  ["worktree", "Worktrees that hold no work", "worktree"],
  ["runFolder", "The folders of runs", "run folder"],
  [
    "scratch",
    "Sessions with files in their scratch folder, and those files",
    "session and its files",
  ],
];

export function Disk() {
  const query = useQuery("prune.plan", { kinds: [] });
  return (
    <>
      <Section title="In use">
        <Await query={query}>
          {({ disk, problems }) => (
            <>
              <ul className="list compact">
                {disk.map(({ kind, harness, bytes }) => (
                  <li key={`${kind} ${harness}`}>
                    <span className="grow">
                      {USES[kind]} on {harness ?? "the server"}
                    </span>
                    {size(bytes)}
                  </li>
                ))}
              </ul>
              {problems.map((each) => (
                <Notice key={each} tone="warn">
                  A disk is left out: {each}.
                </Notice>
              ))}
            </>
          )}
        </Await>
      </Section>
      <Pruning onPruned={query.reload} />
    </>
  );
}

/** A plan is made only when it is asked for, so that it can't change under the person reading it. */
function Pruning({ onPruned }: { onPruned: () => void }) {
  const { client } = useAccount();
  const [days, setDays] = useState("30");
  const [kinds, setKinds] = useState<Kind[]>(["session", "worktree", "runFolder"]);
  const [made, setMade] = useState<{ plan: PrunePlan; choices: string }>();
  const { report, notice } = useBatchReport("item");
  const choices = JSON.stringify([days, kinds]);
  const plan = made?.choices === choices ? made.plan : undefined;
  const look = async () => {
    const wanted = { olderThanMs: Number(days) * DAY_MS, kinds };
    setMade({ plan: await client.call("prune.plan", wanted), choices });
  };
  const prune = async ({ before, items }: PrunePlan) => {
    const results = await inBatches(items, MOST_AT_ONCE, (some) =>
      client.call("prune.apply", { before, items: some }),
    );
    report(
      "Removed",
      items.map(({ title }, index) => ({ name: title, error: results[index]?.error })),
    );
    setMade(undefined);
    onPruned();
  };
  return (
    <Section title="Prune">
      <p className="hint">Work that hasn’t landed stays, and so does all that runs or waits.</p>
      <Field label="Unchanged for">
        <Select<string> value={days} onChange={setDays} choices={AGES} />
      </Field>
      {KINDS.map(([kind, label]) => (
        <Checkbox
          key={kind}
          value={kinds.includes(kind)}
          onChange={(on) => setKinds(toggled(kinds, kind, on))}
        >
          {label}
        </Checkbox>
      ))}
      <div className="row">
        <ActionButton icon={Search} run={look}>
          Show what would go
        </ActionButton>
        {plan && plan.items.length > 0 && (
          <ConfirmButton
            icon={Trash2}
            text={`Remove ${counted(plan.items.length, "item")}`}
            title={`Remove ${counted(plan.items.length, "item")}?`}
            confirmLabel="Remove"
            run={() => prune(plan)}
          >
            They take {size(plan.items.reduce((sum, { bytes }) => sum + bytes, 0))}, and are gone
            for good. Any that has been used since it was listed stays.
          </ConfirmButton>
        )}
      </div>
      {notice}
      {plan?.items.length === 0 && <p role="status">Nothing that old can go.</p>}
      {plan?.more && <p>There is more than one list holds. Look again afterwards.</p>}
      <Items title="These can go" items={plan?.items} />
      <Items title="These stay" items={plan?.kept} />
    </Section>
  );
}

function Items({ title, items = [] }: { title: string; items?: PruneItem[] }) {
  if (items.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul className="list" aria-label={title}>
        {items.map((item) => (
          <li key={`${item.kind} ${item.id}`}>
            <div className="grow">
              <p className="clamped">{item.title}</p>
              <div className="facts">
                <span>{KINDS.find(([kind]) => kind === item.kind)?.[2]}</span>
                {item.changedAt && <RelativeTime at={item.changedAt} />}
                <span>{item.reason ? sentence(item.reason) : size(item.bytes)}</span>
              </div>
            </div>
          </li>
        ))}
      </ul>
    </>
  );
}

function size(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

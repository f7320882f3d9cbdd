import { Button } from "../ui/Button";
import type { TaskValues } from "./task-values";

type Choice = Partial<Pick<TaskValues, "permissions" | "isolation">>;

/** For a task that would ask about everything, with nobody there to answer. */
export function UnattendedChoices(props: {
  hasWorkspace: boolean;
  choose: (choice: Choice) => void;
}) {
  const everything: [string, Choice] = props.hasWorkspace
    ? ["Allow everything, in a worktree", { permissions: "allow", isolation: "worktree" }]
    : ["Allow everything", { permissions: "allow" }];
  const choices: [string, Choice][] = [
    everything,
    ["Allow edits, ask about commands", { permissions: { allow: ["read", "edit"] } }],
    ["Only read", { permissions: "deny" }],
  ];
  return (
    <div className="notice warn" role="group" aria-label="Choices for a night">
      <div className="stack">
        <p>
          This task will stop and wait for you before each edit or command. A request that nobody
          answers is declined, and three in a row fail the run. To leave it alone, choose one:
        </p>
        <div className="row">
          {choices.map(([label, choice]) => (
            <Button key={label} onClick={() => props.choose(choice)}>
              {label}
            </Button>
          ))}
        </div>
      </div>
    </div>
  );
}

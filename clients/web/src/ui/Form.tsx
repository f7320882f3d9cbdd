import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { useAccount } from "../data/account";
import { Button, type ButtonProps } from "./Button";
import { type Problems, ProblemsContext, problemsOfControls, problemsOfError } from "./problems";
import { Notice } from "./states";

interface Props {
  submit: () => Promise<unknown>;
  submitLabel: string;
  tone?: ButtonProps["tone"];
  otherButtons?: ReactNode;
  children?: ReactNode;
}

/** A refusal is shown beside its field, or else beside the button, and what was typed stays. */
export function Form({ submit, submitLabel, tone = "primary", otherButtons, children }: Props) {
  const { online } = useAccount();
  const [busy, setBusy] = useState(false);
  const [problems, setProblems] = useState<Problems>(new Map());
  const show = (found: Problems) => {
    flushSync(() => setProblems(found));
    const [first = ""] = found.keys();
    if (first) reveal(document.getElementById(first));
  };
  const check = (form: HTMLFormElement) => {
    const found = problemsOfControls(form);
    show(found);
    if (found.size > 0) return;
    setBusy(true);
    submit()
      .catch((error: Error) => show(problemsOfError(form, error)))
      .finally(() => setBusy(false));
  };
  return (
    <form
      className="stack"
      noValidate
      onChange={({ target }) => {
        const others = [...problems].filter(
          ([id]) => !document.getElementById(id)?.contains(target),
        );
        if (others.length < problems.size) setProblems(new Map(others));
      }}
      onSubmit={(event) => {
        event.preventDefault();
        // A dialog's form may stand inside another.
        event.stopPropagation();
        if (!busy && online) check(event.currentTarget);
      }}
    >
      <ProblemsContext value={problems}>{children}</ProblemsContext>
      <div className="row buttons">
        {problems.has("") && <Notice tone="bad">{problems.get("")}</Notice>}
        <Button type="submit" tone={tone} disabled={!online} aria-disabled={busy}>
          {submitLabel}
        </Button>
        {otherButtons}
      </div>
    </form>
  );
}

function reveal(box: HTMLElement | null): void {
  const fold = box?.closest("details");
  if (fold) fold.open = true;
  box?.querySelector<HTMLElement>("input, select, textarea")?.focus({ preventScroll: true });
  box?.scrollIntoView({ block: "center" });
}

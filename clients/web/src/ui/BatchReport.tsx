import { useState } from "react";
import { counted, sentence } from "../text/wording";
import { Notice } from "./states";
import { toast } from "./Toasts";

interface Outcome {
  name: string;
  error?: string;
}

/** For an action on several things: `report` says how many went, and `notice` why each other stayed. */
export function useBatchReport(noun: string) {
  const [stayed, setStayed] = useState<Outcome[]>([]);
  const report = (done: string, outcomes: Outcome[]) => {
    const refused = outcomes.filter(({ error }) => error);
    setStayed(refused);
    toast(`${done} ${counted(outcomes.length - refused.length, noun)}.`);
  };
  const notice = stayed.length > 0 && (
    <Notice tone="bad">
      <p>{counted(stayed.length, noun)} stayed.</p>
      {stayed.map(({ name, error = "" }, index) => (
        <p key={index}>
          <bdi>{name}</bdi>: {sentence(error)}
        </p>
      ))}
    </Notice>
  );
  return { report, notice };
}

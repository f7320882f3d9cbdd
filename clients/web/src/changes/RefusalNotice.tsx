import { X } from "lucide-react";
import type { ReactNode } from "react";
import { TurnkeeperError } from "turnkeeper-client";
import { FileNames } from "../text/FileName";
import { Output } from "../text/Output";
import { asList, asText, revealedLines } from "../text/untrusted";
import { sentence } from "../text/wording";
import { Button } from "../ui/Button";
import { Notice } from "../ui/states";

/** Why a call left the files as they were. Unlike an error, it can be stored. */
export interface Refusal {
  reason?: TurnkeeperError["reason"];
  message: string;
  paths: string[];
  output: string;
}

export function refusalOf(error: Error): Refusal {
  const { reason, data } =
    error instanceof TurnkeeperError ? error : { reason: undefined, data: undefined };
  const paths = asList(data?.paths).map(asText);
  return { reason, message: error.message, paths, output: asText(data?.output) };
}

interface Props {
  title: string;
  refusal: Refusal;
  advice?: string;
  dismiss: () => void;
  /** A button for the next step. */
  children?: ReactNode;
}

export function RefusalNotice({
  title,
  refusal: { message, paths, output },
  advice,
  dismiss,
  children,
}: Props) {
  return (
    <Notice tone="bad">
      <div className="stack grow outcome">
        <p className="verbatim">
          <b>{title}</b> {revealedLines(sentence(message))}
        </p>
        {paths.length > 0 && <FileNames paths={paths} />}
        {output && <Output text={output} />}
        {advice && <p>{advice}</p>}
        {children && <div className="row">{children}</div>}
      </div>
      <Button icon={X} label="Dismiss" onClick={dismiss} />
    </Notice>
  );
}

import { TriangleAlert } from "lucide-react";
import type { PermissionQuestion } from "turnkeeper-client";
import { revealed } from "../../text/untrusted";
import { sentence } from "../../text/wording";

/** Why a request is riskier than its kind suggests, if the harness has said so. */
export function Caution({ question: { caution } }: { question: PermissionQuestion }) {
  if (!caution) return null;
  return (
    <p className="caution warn">
      <TriangleAlert /> {sentence(`take care: ${revealed(caution)}`)}
    </p>
  );
}

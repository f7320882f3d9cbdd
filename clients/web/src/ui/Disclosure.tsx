import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface Props {
  summary: ReactNode;
  className?: string;
  /** Until the reader opens or closes it. */
  startsOpen?: boolean;
  /** For fields, which their form checks and points to also while they are out of sight. */
  keepsContent?: boolean;
  children: ReactNode;
}

/** Its content is rendered only while it is open. */
export function Disclosure({
  summary,
  className = "",
  startsOpen = false,
  keepsContent,
  children,
}: Props) {
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? startsOpen;
  return (
    <details
      className={`disclosure ${className}`}
      open={isOpen}
      onToggle={(event) =>
        event.target === event.currentTarget && setChosen(event.currentTarget.open)
      }
    >
      <summary>
        <ChevronRight className="chevron" /> {summary}
      </summary>
      {(isOpen || keepsContent) && <div className="stack">{children}</div>}
    </details>
  );
}

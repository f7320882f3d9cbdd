import { FileMinus, FilePen, FilePlus, FileSymlink } from "lucide-react";
import type { ReactNode } from "react";
import type { ChangedFile } from "turnkeeper-client";
import { FileName } from "../text/FileName";
import { LineCounts } from "../text/LineCounts";

const STATUSES = {
  added: { Icon: FilePlus, label: "Added", tone: "good" },
  modified: { Icon: FilePen, label: "Modified", tone: "plain" },
  deleted: { Icon: FileMinus, label: "Deleted", tone: "bad" },
  renamed: { Icon: FileSymlink, label: "Renamed", tone: "busy" },
};

/** What happened to one file, in one row. */
export function FileLabel({ file, children }: { file: ChangedFile; children?: ReactNode }) {
  const { Icon, label, tone } = STATUSES[file.status];
  return (
    <span className="file-label">
      <Icon className={tone} role="img" aria-label={label}>
        <title>{label}</title>
      </Icon>
      <span className="grow">
        <FileName {...file} /> {children}
      </span>
      <LineCounts {...file} />
    </span>
  );
}

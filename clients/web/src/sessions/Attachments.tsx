import { Paperclip, X } from "lucide-react";
import { type Attachment, isStored } from "turnkeeper-client";
import { OutsideLink } from "../text/OutsideLink";
import { revealed } from "../text/untrusted";
import { saveFile } from "../ui/save-file";
import { reporting } from "../ui/Toasts";
import { useSession } from "./context";

interface Props {
  attachments: readonly Attachment[];
  onRemove?: (attachment: Attachment) => void;
}

export function Attachments({ attachments, onRemove }: Props) {
  const { store } = useSession();
  if (attachments.length === 0) return null;
  const save = async (attachment: Attachment) =>
    saveFile(await store.download(attachment), attachment.name);
  return (
    <ul className="chips" aria-label="Attachments">
      {attachments.map((each, index) => (
        <li key={index} className="chip">
          <Paperclip />
          {isStored(each) ? (
            <button title="Download" onClick={() => void reporting(save(each))}>
              {revealed(each.name)}
            </button>
          ) : (
            <OutsideLink href={each.uri}>{revealed(each.name)}</OutsideLink>
          )}
          {onRemove && (
            <button aria-label={`Remove ${each.name}`} onClick={() => onRemove(each)}>
              <X />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}

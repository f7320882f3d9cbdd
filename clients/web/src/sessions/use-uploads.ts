import { useEffect, useEffectEvent } from "react";
import { type Attachment, newId } from "turnkeeper-client";
import { useTabState } from "../data/use-tab-state";
import { sentence } from "../text/wording";
import { toast } from "../ui/Toasts";
import { useSession } from "./context";

interface Upload {
  id: string;
  name: string;
  /** An upload goes on through a visit to another page, and ends with the load that began it. */
  pageLoad: string;
}

const THIS_LOAD = newId();

/** The next prompt's files. It uploads those that it is given, and any dropped on the page. */
export function useUploads() {
  const { store } = useSession();
  const [files, setFiles] = useTabState<Attachment[]>(`files/${store.agentSessionId}`, []);
  const [begun, setBegun] = useTabState<Upload[]>(`uploads/${store.agentSessionId}`, []);
  const attach = (picked: FileList | null) => {
    for (const file of picked ?? []) {
      const upload = { id: newId(), name: file.name, pageLoad: THIS_LOAD };
      setBegun((all) => [...all, upload]);
      store
        .upload(file, file.name)
        .then((stored) => setFiles((all) => [...all, stored]))
        .catch((error: Error) =>
          toast(`${file.name} isn’t attached. ${sentence(error.message)}`, "bad"),
        )
        .finally(() => setBegun((all) => all.filter(({ id }) => id !== upload.id)));
    }
  };

  const onDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    if (event.type === "drop") attach(event.dataTransfer.files);
  });
  useEffect(() => {
    const listening = new AbortController();
    for (const type of ["dragover", "drop"] as const)
      addEventListener(type, (event) => onDrag(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);

  const isLive = ({ pageLoad }: Upload) => pageLoad === THIS_LOAD;
  return {
    files,
    setFiles,
    attach,
    uploading: begun.filter(isLive).map(({ name }) => name),
    cutOff: begun.filter((each) => !isLive(each)).map(({ name }) => name),
    forgetCutOff: () => setBegun((all) => all.filter(isLive)),
  };
}

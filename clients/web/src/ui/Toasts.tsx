import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { messageOf } from "../text/refusals";
import type { Tone } from "./Badge";

interface Toast {
  id: number;
  text: string;
  tone: Tone;
  undo?: () => unknown;
}

const SHOWN_MS = 8000;
const UNDOABLE_MS = 30_000;
const MOST_SHOWN = 3;
let count = 0;
let show: ((toast: Toast) => void) | undefined;

export function toast(text: string, tone: Tone = "plain"): void {
  show?.({ id: count++, text, tone });
}

export function offerUndo(text: string, undo: () => unknown): void {
  show?.({ id: count++, text, tone: "plain", undo });
}

export async function reporting(work: Promise<unknown>): Promise<void> {
  await work.catch((error: Error) => toast(messageOf(error), "bad"));
}

export function Toasts() {
  const [toasts, setToasts] = useState<Toast[]>([]);
  const dismiss = (id: number) => setToasts((all) => all.filter((each) => each.id !== id));
  useEffect(() => {
    show = (next) => {
      setToasts((all) => [...all, next]);
      setTimeout(() => dismiss(next.id), next.undo ? UNDOABLE_MS : SHOWN_MS);
    };
  }, []);
  return (
    <div className="toasts" aria-live="polite">
      {/* Older ones come back as these go, so that no Undo is lost. */}
      {toasts.slice(-MOST_SHOWN).map(({ id, text, tone, undo }) => (
        <div key={id} className={`toast notice ${tone}`}>
          <p className="grow">{text}</p>
          {undo && (
            <button
              className="button"
              onClick={() => {
                dismiss(id);
                void reporting(Promise.resolve(undo()));
              }}
            >
              Undo
            </button>
          )}
          <button className="button icon quiet" aria-label="Dismiss" onClick={() => dismiss(id)}>
            <X />
          </button>
        </div>
      ))}
    </div>
  );
}

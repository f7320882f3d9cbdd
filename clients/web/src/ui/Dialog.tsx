import { X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { Button, type ButtonProps } from "./Button";
import { Form } from "./Form";

interface DialogButtonProps extends Omit<ButtonProps, "children" | "title"> {
  text?: string;
  title: string;
  children: (close: () => void) => ReactNode;
}

/** A button, and the dialog that it opens. The content exists only while it is open. */
export function DialogButton({ text, title, children, ...button }: DialogButtonProps) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)}>
        {text}
      </Button>
      {isOpen && (
        <Dialog title={title} onClosed={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}

interface DialogProps extends Pick<DialogButtonProps, "title" | "children"> {
  className?: string;
  onClosed: () => void;
}

export function Dialog({ title, className, onClosed, children }: DialogProps) {
  const [isClosing, setClosing] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const close = () => setClosing(true);
  useEffect(() => {
    // Closed by the browser and not just unmounted, so that the focus goes back to the button.
    if (isClosing) dialog.current?.close();
    else dialog.current?.showModal();
  }, [isClosing]);
  return (
    <dialog
      ref={dialog}
      className={className}
      aria-labelledby={titleId}
      onClose={(event) => event.target === dialog.current && onClosed()}
    >
      <h2 id={titleId}>{title}</h2>
      {children(close)}
      <Button className="close" icon={X} label="Close" onClick={close} />
    </dialog>
  );
}

interface ConfirmProps extends Omit<DialogButtonProps, "children"> {
  confirmLabel: string;
  confirmTone?: ButtonProps["tone"];
  run: () => Promise<unknown>;
  children: ReactNode;
}

/** So that Enter pressed twice confirms nothing. React's `autoFocus` sets no attribute. */
function focusedFirst(button: HTMLElement | null): void {
  if (button) button.autofocus = true;
}

export function CancelButton({ close }: { close: () => void }) {
  return (
    <Button ref={focusedFirst} onClick={close}>
      Cancel
    </Button>
  );
}

export function ConfirmButton({
  confirmLabel,
  confirmTone = "danger",
  run,
  children,
  ...dialog
}: ConfirmProps) {
  return (
    <DialogButton {...dialog}>
      {(close) => (
        <Form
          tone={confirmTone}
          submit={() => run().then(close)}
          submitLabel={confirmLabel}
          otherButtons={<CancelButton close={close} />}
        >
          <p>{children}</p>
        </Form>
      )}
    </DialogButton>
  );
}

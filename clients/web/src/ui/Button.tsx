import type { LucideIcon } from "lucide-react";
import { type ComponentProps, useState } from "react";
import { useAccount } from "../data/account";
import { reporting } from "./Toasts";

export interface ButtonProps extends ComponentProps<"button"> {
  tone?: "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** The name of a button that shows only its icon. */
  label?: string;
}

export function Button({
  tone,
  icon: Icon,
  label,
  children,
  className = "",
  ...rest
}: ButtonProps) {
  const look = label ? `icon ${tone ?? "quiet"}` : (tone ?? "");
  return (
    <button
      type="button"
      className={`button ${look} ${className}`}
      aria-label={label}
      title={label}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

/** Calls the server. It is off while offline, since what it meant may be over by the time it is sent. */
export function ActionButton({
  run,
  disabled,
  ...rest
}: ButtonProps & { run: () => Promise<unknown> }) {
  const { online } = useAccount();
  const [busy, setBusy] = useState(false);
  const start = () => {
    if (busy) return;
    setBusy(true);
    void reporting(run()).finally(() => setBusy(false));
  };
  // While busy it isn't `disabled`, which would take the keyboard's focus away.
  return <Button {...rest} disabled={disabled || !online} aria-disabled={busy} onClick={start} />;
}

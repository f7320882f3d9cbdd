import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { Button } from "./Button";
import { reporting } from "./Toasts";

const CONFIRMED_MS = 1500;

export function CopyButton({ text }: { text: () => string }) {
  const [copied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(text());
    setCopied(true);
    setTimeout(() => setCopied(false), CONFIRMED_MS);
  };
  // Plain HTTP has no clipboard.
  if (!isSecureContext) return null;
  return (
    <Button
      className="copy"
      icon={copied ? Check : Copy}
      label={copied ? "Copied" : "Copy"}
      onClick={() => void reporting(copy())}
    />
  );
}

export function Secret({ value }: { value: string }) {
  return (
    <div className="secret">
      <code className="grow">{value}</code>
      <CopyButton text={() => value} />
    </div>
  );
}

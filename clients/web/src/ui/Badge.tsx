export type Tone = "plain" | "busy" | "good" | "warn" | "bad";

export interface Status {
  label: string;
  tone: Tone;
}

export function Badge({ label, tone }: Status) {
  return <span className={`badge ${tone}`}>{label}</span>;
}

export function Dot({ label, tone }: Status) {
  return <span className={`dot ${tone}`} role="img" aria-label={label} title={label} />;
}

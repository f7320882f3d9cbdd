import {
  cloneElement,
  type ComponentProps,
  type ReactElement,
  type ReactNode,
  use,
  useId,
} from "react";
import type { Reason } from "turnkeeper-client";
import { ProblemsContext } from "./problems";

interface About {
  label: string;
  hint?: ReactNode;
  /** Its name on the wire, by which a refusal finds it. */
  name?: string;
  /** The refusals that are about it, although they name no field. */
  refusals?: Reason[];
  /** How many of the wire's units make one of its own. */
  unit?: number;
}

type Described = Pick<ComponentProps<"input">, "id" | "aria-describedby" | "aria-invalid">;

export function Field({ children, ...about }: About & { children: ReactElement<Described> }) {
  const { box, control, notes } = useField(about);
  return (
    <div className="field" {...box}>
      <label htmlFor={control.id}>{about.label}</label>
      {cloneElement(children, control)}
      {notes}
    </div>
  );
}

/** Several checkboxes that make one answer. */
export function FieldGroup({ children, ...about }: About & { children: ReactNode }) {
  const { box, control, notes } = useField(about);
  return (
    <fieldset className="field" {...box} aria-describedby={control["aria-describedby"]}>
      <legend>{about.label}</legend>
      {notes}
      {children}
    </fieldset>
  );
}

export function CheckboxField({
  value,
  onChange,
  ...about
}: About & { value: boolean; onChange: (value: boolean) => void }) {
  const { box, control, notes } = useField(about);
  return (
    <div className="field ticked" {...box}>
      <Checkbox {...control} value={value} onChange={onChange}>
        {about.label}
      </Checkbox>
      {notes}
    </div>
  );
}

function useField({ label, hint, name, refusals, unit }: About) {
  const id = useId();
  const problem = use(ProblemsContext).get(id);
  const described = [problem && `${id}-problem`, hint && `${id}-hint`].filter(Boolean).join(" ");
  return {
    box: {
      id,
      "data-label": label,
      "data-name": name,
      "data-refusals": refusals?.join(" "),
      "data-unit": unit,
    },
    control: {
      id: `${id}-control`,
      "aria-describedby": described || undefined,
      "aria-invalid": !!problem || undefined,
    },
    notes: (
      <>
        {problem && (
          <p id={`${id}-problem`} className="problem bad" role="alert">
            {problem}
          </p>
        )}
        {hint && (
          <div id={`${id}-hint`} className="hint">
            {hint}
          </div>
        )}
      </>
    ),
  };
}

type Controlled<Tag extends "input" | "select", T> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange"
> & {
  value: T;
  onChange: (value: T) => void;
};

export function Input({ onChange, ...rest }: Controlled<"input", string>) {
  return <input {...rest} onChange={(event) => onChange(event.target.value)} />;
}

export type Choices<T extends string> = readonly (readonly [value: T, label: string])[];

export function Select<T extends string>({
  choices,
  onChange,
  ...rest
}: Controlled<"select", T> & { choices: Choices<T> }) {
  // Or a value that is no longer offered would show as the first choice, and be sent as itself.
  const isListed = choices.some(([value]) => value === rest.value);
  return (
    <select {...rest} onChange={(event) => onChange(event.target.value as T)}>
      {!isListed && <option value={rest.value}>{rest.value}</option>}
      {choices.map(([value, label]) => (
        <option key={value} value={value}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Checkbox({ children, value, onChange, ...rest }: Controlled<"input", boolean>) {
  return (
    <label className="checkbox">
      <input
        {...rest}
        type="checkbox"
        checked={value}
        onChange={(event) => onChange(event.target.checked)}
      />
      {children}
    </label>
  );
}

export function toggled<T>(list: readonly T[], member: T, wanted: boolean): T[] {
  const others = list.filter((each) => each !== member);
  return wanted ? [...others, member] : others;
}

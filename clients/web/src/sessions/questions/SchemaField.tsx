import { asList, asNumber, asText } from "../../text/untrusted";
import { Disclosure } from "../../ui/Disclosure";
import { CheckboxField, Field, FieldGroup, Input, Select, toggled } from "../../ui/Field";
import type { FormField, Typed } from "./form-fields";

const INPUT_TYPES = new Map<unknown, string>([
  ["email", "email"],
  ["uri", "url"],
  ["date", "date"],
  ["date-time", "datetime-local"],
]);

// RFC 3339 has four digits for a year, and a browser takes six.
const LAST_DAYS = new Map<unknown, string>([
  ["date", "9999-12-31"],
  ["date-time", "9999-12-31T00:00"],
]);

interface Props {
  field: FormField;
  value: Typed;
  onChange: (value: Typed) => void;
}

export function SchemaField({ field, value, onChange }: Props) {
  const { name, label, kind, required, choices, schema } = field;
  const chosen = kind === "one" ? choices.find(({ text }) => text === value) : undefined;
  const notes = [asText(schema.description), chosen?.description, ruleOf(field)].filter(Boolean);
  const pattern = asText(schema.pattern);
  const hint = (notes.length > 0 || pattern) && (
    <>
      <p className="verbatim">{notes.join("\n")}</p>
      {pattern && (
        <Disclosure summary="The exact rule">
          <code>{pattern}</code>
        </Disclosure>
      )}
    </>
  );
  const about = { name, label, hint };
  const control = { required, onChange, value: asText(value) };
  switch (kind) {
    case "boolean":
      return <CheckboxField {...about} value={value === true} onChange={onChange} />;
    case "many":
      return (
        <FieldGroup {...about}>
          <div className="choices">
            {choices.map(({ text, title, description }) => (
              <CheckboxField
                key={text}
                label={title}
                hint={description}
                value={asList(value).includes(text)}
                onChange={(on) => onChange(toggled(value as string[], text, on))}
              />
            ))}
          </div>
        </FieldGroup>
      );
    case "lines":
      return (
        <Field {...about}>
          <textarea value={control.value} onChange={({ target }) => onChange(target.value)} />
        </Field>
      );
    case "one":
      return (
        <Field {...about}>
          <Select
            {...control}
            choices={[["", "Choose…"], ...choices.map(({ text, title }) => [text, title] as const)]}
          />
        </Field>
      );
    default:
      return (
        <Field {...about}>
          <Input
            {...control}
            type={kind === "number" ? "number" : INPUT_TYPES.get(schema.format)}
            step="any"
            max={LAST_DAYS.get(schema.format)}
          />
        </Field>
      );
  }
}

function ruleOf({ kind, schema }: FormField): string | undefined {
  if (schema.format === "date-time")
    return `In the time zone ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`;
  if (kind === "lines") return "Write one item on each line.";
  if (kind !== "many") return undefined;
  const [least, most] = [asNumber(schema.minItems), asNumber(schema.maxItems)];
  if (least && most) return least === most ? `Choose ${least}.` : `Choose ${least} to ${most}.`;
  return least ? `Choose at least ${least}.` : most ? `Choose at most ${most}.` : undefined;
}

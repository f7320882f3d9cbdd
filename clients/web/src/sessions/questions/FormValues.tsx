import type { JsonObject } from "turnkeeper-client";
import { fieldsOf, inWords } from "./form-fields";

interface Props {
  form: JsonObject | undefined;
  values: [name: string, value: unknown][];
}

/** A form's values, under the labels that its fields had. */
export function FormValues({ form, values }: Props) {
  const fields = new Map(fieldsOf(form).map((field) => [field.name, field]));
  if (values.length === 0) return null;
  return (
    <dl className="terms">
      {values.map(([name, value]) => (
        <div key={name}>
          <dt>{fields.get(name)?.label ?? name}</dt>
          <dd className="verbatim">{inWords(fields.get(name) ?? { choices: [] }, value)}</dd>
        </div>
      ))}
    </dl>
  );
}

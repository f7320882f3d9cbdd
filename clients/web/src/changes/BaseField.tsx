import { Field, Input } from "../ui/Field";

export function BaseField({
  value,
  onChange,
}: {
  value: string;
  onChange: (base: string) => void;
}) {
  return (
    <Field
      label="Start from"
      name="base"
      hint="A branch or a commit. Without one, it is whatever the workspace has checked out."
    >
      <Input
        className="mono"
        autoCapitalize="none"
        maxLength={200}
        value={value}
        onChange={onChange}
      />
    </Field>
  );
}

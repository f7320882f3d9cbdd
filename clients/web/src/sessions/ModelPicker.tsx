import type { JsonObject, SessionDetail } from "turnkeeper-client";
import { useAccount } from "../data/account";
import { asList, asObject, asText } from "../text/untrusted";
import { Checkbox, type Choices, Field, Select } from "../ui/Field";
import { reporting } from "../ui/Toasts";
import { useSession } from "./context";

interface Props {
  detail: SessionDetail;
  reload: () => void;
}

const isModel = (option: JsonObject) => option.category === "model";

/** An agent reports its models once it has started. */
export function ModelPicker({ detail, reload }: Props) {
  const { store } = useSession();
  const { online } = useAccount();
  const option = detail.configOptions.find(isModel);
  if (!option) return null;
  const choose = (model: string) =>
    void reporting(store.call("session.control", { type: "setModel", model }).then(reload));
  const value = detail.settings.model ?? asText(option.currentValue);
  return (
    <Select
      className="model"
      aria-label="Model"
      disabled={!online}
      value={value}
      choices={choicesOf(option)}
      onChange={choose}
    />
  );
}

export function AgentOptions({ detail, reload }: Props) {
  const { store } = useSession();
  return detail.configOptions
    .filter((each) => !isModel(each))
    .map((option) => {
      const configId = asText(option.id);
      const name = asText(option.name) || configId;
      const current = detail.settings.options?.[configId] ?? option.currentValue;
      const set = (value: string | boolean) =>
        void reporting(
          store.call("session.control", { type: "setConfigOption", configId, value }).then(reload),
        );
      return option.type === "boolean" ? (
        <Checkbox key={configId} value={current === true} onChange={set}>
          {name}
        </Checkbox>
      ) : (
        <Field key={configId} label={name} hint={asText(option.description)}>
          <Select value={asText(current)} choices={choicesOf(option)} onChange={set} />
        </Field>
      );
    });
}

/** A select lists its choices directly, or in groups. */
function choicesOf(node: unknown): Choices<string> {
  const { options, value, name } = asObject(node);
  return typeof value === "string"
    ? [[value, asText(name) || value]]
    : asList(options).flatMap(choicesOf);
}

import type { JsonObject } from "turnkeeper-client";
import { asList, asObject, asText } from "../../text/untrusted";

// A reference may lead back to itself.
const MOST_STEPS = 8;

/**
 * A field's schema without the wrappers that generators such as Pydantic and Zod put around it:
 * a `$ref` into the form, a lone `allOf`, and null as an alternative.
 */
export function plainSchema(field: unknown, form: JsonObject | undefined): JsonObject {
  let schema = asObject(field);
  for (let step = 0; step < MOST_STEPS; step++) {
    const inner = unwrapped(schema, form);
    if (!inner) break;
    schema = inner;
  }
  const types = asList(schema.type).filter((each) => each !== "null");
  return types.length === 1 ? { ...schema, type: types[0] } : schema;
}

function unwrapped(schema: JsonObject, form: JsonObject | undefined): JsonObject | undefined {
  const { $ref, ...own } = schema;
  if (asText($ref).startsWith("#/")) {
    const steps = asText($ref).split("/").slice(1);
    return { ...steps.reduce((at, step) => asObject(at[step]), asObject(form)), ...own };
  }
  for (const keyword of ["anyOf", "oneOf", "allOf"]) {
    const { [keyword]: members, ...rest } = schema;
    const [only, ...others] = asList(members)
      .map(asObject)
      .filter(({ type }) => type !== "null");
    // A lone `const` is a choice.
    if (only && others.length === 0 && !("const" in only)) return { ...only, ...rest };
  }
  return undefined;
}

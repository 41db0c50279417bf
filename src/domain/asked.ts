// Reply schemas are part of prompts, which must be rebuilt byte for byte. So they are plain data, and not derived from
// the schemas that check payloads. A task asks for every field, though the engine accepts gaps, as transcripts have them.

export interface JsonSchema {
  type?: string | string[];
  properties?: Record<string, JsonSchema>;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  [keyword: string]: unknown;
}

export const orNull = ({ description, ...schema }: JsonSchema): JsonSchema => ({
  anyOf: [schema, { type: "null" }],
  ...(description === undefined ? {} : { description }),
});

export const TEXT: JsonSchema = { type: "string" };
export const WORDS: JsonSchema = { type: "string", minLength: 1 };
export const BOOLEAN: JsonSchema = { type: "boolean" };
export const TEXTS: JsonSchema = { type: "array", items: TEXT };

export const described = (description: string, field = TEXT): JsonSchema => ({ description, ...field });

export const probability = (description: string): JsonSchema => ({
  type: "number",
  minimum: 0,
  maximum: 1,
  description,
});

export const arrayOf = (items: JsonSchema): JsonSchema => ({ type: "array", items });

/** As `objectOf`, in the order of keys that nested objects have. */
export const partOf = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  required: Object.keys(properties),
  properties,
});

export const objectOf = (properties: Record<string, JsonSchema>): JsonSchema => ({
  type: "object",
  properties,
  required: Object.keys(properties),
});

export const oneOf = (field: JsonSchema | undefined, values: readonly string[]): JsonSchema => ({
  type: "string",
  enum: [...values],
  ...(field?.description === undefined ? {} : { description: field.description }),
});

/** A list of objects, at most one for each of the values that their `key` may have. */
export function listKeyedBy(list: JsonSchema, key: string, values: readonly string[]): JsonSchema {
  if (values.length === 0) return { ...list, maxItems: 0 };
  const fields = list.items?.properties;
  return { ...list, maxItems: values.length, items: objectOf({ ...fields, [key]: oneOf(fields?.[key], values) }) };
}

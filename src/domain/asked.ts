import { z } from "zod";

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

/** The engine accepts gaps, as transcripts have them. A task asks for every field, in the first form listed. */
function tighten({
  anyOf,
  properties,
  items,
  pattern,
  additionalProperties,
  $schema,
  ...rest
}: JsonSchema): JsonSchema {
  if (anyOf?.[0]) return { ...tighten(anyOf[0]), ...rest };
  if (Array.isArray(rest.type)) rest.type = rest.type[0] as string;
  if (items) return { ...rest, items: tighten(items) };
  if (!properties) return pattern ? { ...rest, minLength: 1 } : rest;
  const tight = Object.entries(properties).map(([name, field]) => [name, tighten(field)]);
  return { ...rest, properties: Object.fromEntries(tight), required: Object.keys(properties) };
}

const generated = new Map<z.ZodType, JsonSchema["properties"]>();

/** The fields of a payload as a task asks for them. Every caller gets the same objects, so none may change them. */
export function askedFields<Shape extends z.core.$ZodShape>(
  payload: z.ZodObject<Shape, z.core.$ZodObjectConfig>,
): Record<keyof Shape, JsonSchema> {
  if (!generated.has(payload)) generated.set(payload, tighten(z.toJSONSchema(payload) as JsonSchema).properties);
  return generated.get(payload) as Record<keyof Shape, JsonSchema>;
}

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

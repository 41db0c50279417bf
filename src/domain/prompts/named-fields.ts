import type { JsonSchema } from "../asked.js";

const unchanged = (text: string): string => text;

/**
 * A copy of a payload with only the fields that were asked for, at every depth, and each text passed through
 * `rewrite`. Packets are made of these, so that an unknown field is kept in the log but never shown to a model.
 */
export function namedFields(schema: JsonSchema, value: unknown, rewrite = unchanged): unknown {
  if (value == null) return undefined;
  if (schema.enum) return value;
  if (typeof value === "string") return rewrite(value);
  const { items, properties } = schema;
  if (items) return (value as unknown[]).map((item) => namedFields(items, item, rewrite));
  if (!properties) return typeof value === "object" ? undefined : value;
  return Object.fromEntries(
    Object.entries(properties).map(([name, field]) => [
      name,
      namedFields(field, (value as Record<string, unknown>)[name], rewrite),
    ]),
  );
}

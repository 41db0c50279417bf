import { z } from "zod";

const unchanged = (text: string): string => text;

/**
 * A copy of a payload with only the fields that its schema names, at every depth, and each text passed through
 * `rewrite`. Packets are made of these, so that an unknown field is kept in the log but never shown to a model.
 */
export function namedFields(schema: z.core.$ZodType, value: unknown, rewrite = unchanged): unknown {
  if (value == null) return undefined;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable)
    return namedFields(schema.unwrap(), value, rewrite);
  if (schema instanceof z.ZodEnum) return value;
  if (typeof value === "string") return rewrite(value);
  if (schema instanceof z.ZodUnion) return namedFields(schema.options[0] as z.core.$ZodType, value, rewrite);
  if (schema instanceof z.ZodArray)
    return (value as unknown[]).map((item) => namedFields(schema.element, item, rewrite));
  if (!(schema instanceof z.ZodObject)) return typeof value === "object" ? undefined : value;
  const fields = Object.entries<z.core.$ZodType>(schema.shape);
  return Object.fromEntries(
    fields.map(([name, field]) => [name, namedFields(field, (value as Record<string, unknown>)[name], rewrite)]),
  );
}

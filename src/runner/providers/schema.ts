import type { JsonSchema } from "../../domain/asked.js";
import type { ApiDefinition } from "../config.js";

type Provider = ApiDefinition["provider"];

/** Held to a grammar, a small model may repeat itself in an open list until its output runs out. */
const mostOf = ({ enum: values, type }: JsonSchema): number =>
  Array.isArray(values) ? values.length : type === "string" ? 5 : 20;

function keywordsOf(provider: Provider): string[] {
  const bounds = provider === "anthropic" ? [] : ["minimum", "maximum", "minItems", "maxItems"];
  return ["type", "description", "enum", "required", ...bounds, ...(provider === "ollama" ? ["minLength"] : [])];
}

/** A task's schema, cut to the keywords that a provider's structured output takes. The prompt still has it whole. */
export function schemaFor(provider: Provider, schema: JsonSchema): JsonSchema {
  const { properties, items, anyOf } = schema;
  const cut: JsonSchema = Object.fromEntries(
    Object.entries(schema).filter(([key]) => keywordsOf(provider).includes(key)),
  );
  if (schema.const !== undefined) cut.enum = [schema.const];
  if (anyOf) cut.anyOf = anyOf.map((branch) => schemaFor(provider, branch));
  if (items) cut.items = schemaFor(provider, items);
  if ((provider === "openai-compatible" || provider === "ollama") && items) cut.maxItems ??= mostOf(items);
  if (properties) {
    cut.properties = Object.fromEntries(
      Object.entries(properties).map(([name, field]) => [name, schemaFor(provider, field)]),
    );
    cut.additionalProperties = false;
  }
  return cut;
}

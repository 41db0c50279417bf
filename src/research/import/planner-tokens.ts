import type { Tokens } from "../../domain/facts.js";
import { identifierFor } from "../../projections/names.js";
import { isObject } from "../text-file.js";

const countIn = (holder: unknown, ...names: string[]): number | undefined =>
  names
    .map((name) => (isObject(holder) ? holder[name] : undefined))
    .find((value): value is number => Number.isSafeInteger(value) && (value as number) >= 0);

const known = ["input", "output", "thinking", "model"];

/** Whether `tokensFrom` keeps all that a line says of its cost. */
export const isPlainTokens = (usage: unknown): boolean =>
  usage == null ||
  (isObject(usage) &&
    Object.entries(usage).every(
      ([name, value]) => known.includes(name) && (value === null || name === "model" || countIn(usage, name) === value),
    ));

/** The ledger's counts, or a provider's as a planner logged them. A total alone leaves each count unknown. */
export function tokensFrom(usage: unknown): Tokens | undefined {
  if (!isObject(usage)) return undefined;
  const raw = countIn(usage, "input_tokens");
  // Anthropic's input leaves out the cache, and OpenAI's output takes in the reasoning.
  const cached =
    (countIn(usage, "cache_read_input_tokens") ?? 0) + (countIn(usage, "cache_creation_input_tokens") ?? 0);
  const reasoning = countIn(usage.completion_tokens_details ?? usage.output_tokens_details, "reasoning_tokens");
  const output = countIn(usage, "output", "out", "output_tokens", "completion_tokens");
  return {
    input: countIn(usage, "input", "in", "prompt_tokens") ?? (raw === undefined ? undefined : raw + cached),
    output: output === undefined ? undefined : Math.max(0, output - (reasoning ?? 0)),
    thinking: countIn(usage, "thinking", "thinking_tokens") ?? reasoning,
    model: typeof usage.model === "string" && usage.model ? identifierFor(usage.model) : undefined,
  };
}

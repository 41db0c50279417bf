import type { Call, Request } from "../call.js";
import type { ApiDefinition, Thinking } from "../config.js";

/** What to ask for when a model lacks a level. With no entry, the model's own default is used. */
const NEAREST: Partial<Record<Thinking, Thinking>> = { xhigh: "high", minimal: "low", off: "low" };

/** No tokenizer has fewer tokens than this for a long text: about one for each word, or each few ideographs. */
function fewestTokens({ system = "", messages }: Request): number {
  const word = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]{1,4}|[\p{L}\p{N}][\p{L}\p{M}\p{N}']{0,23}/gu;
  let words = 0;
  for (const text of [system, ...messages.map((message) => message.text)]) while (word.test(text)) words++;
  return Math.floor(words * 0.75);
}

/** Below this a server's count says little, since some report a placeholder. */
const LONG_PROMPT_TOKENS = 1500;

/**
 * Remembers which of a schema and a thinking level a model refused, so that the retry and later calls do without.
 * Fails an answer from a model that cannot have read its whole prompt.
 */
export function withFallbacks(definition: ApiDefinition, call: Call): Call {
  let takesSchema = definition.structuredOutput ?? true;
  const refusedLevels = new Set<Thinking>();
  return async (request) => {
    const wanted = request.thinking ?? definition.thinking;
    let thinking = wanted;
    while (thinking && refusedLevels.has(thinking)) thinking = NEAREST[thinking];
    const schema = takesSchema ? request.schema : undefined;
    const result = await call({ ...request, schema, thinking });
    const changed =
      thinking === wanted ? [] : [`The model lacks thinking ${wanted}, so ${thinking ?? "its default"} was used.`];
    const outcome = { ...result, warnings: [...changed, ...(result.warnings ?? [])] };
    if (!("failure" in outcome)) {
      const { input = Number.POSITIVE_INFINITY, cacheRead = 0 } = outcome.usage ?? {};
      // Some servers count cached tokens beside the input, where they should be within it.
      const [read, fewest] = [input + cacheRead, fewestTokens(request)];
      if (fewest < LONG_PROMPT_TOKENS || read >= fewest) return outcome;
      const message = `The server read ${read} tokens of a prompt of at least ${fewest}. Give it a larger context size.`;
      return { ...outcome, failure: "prompt-cut", message };
    }
    if (outcome.failure !== "thinking-refused" && outcome.failure !== "schema-refused") return outcome;
    if (outcome.failure === "thinking-refused" && thinking) refusedLevels.add(thinking);
    else if (schema) takesSchema = false;
    else return { ...outcome, failure: "bad-request" };
    return outcome;
  };
}

import { type Answer, type Call, type Failure, MAX_REPLY_CHARACTERS, type Usage } from "../call.js";
import type { ApiDefinition } from "../config.js";
import { EVENT_STREAM, type LanguageModel, unstreamed } from "./connect.js";
import { failureOf } from "./failures.js";
import { type CallOptions, callOptions } from "./options.js";

type Generated = Awaited<ReturnType<LanguageModel["doGenerate"]>>;

interface Result extends Partial<Pick<Generated, "usage" | "finishReason">> {
  text: string;
  model?: string | undefined;
  error?: unknown;
}

const asCount = (value: number | undefined): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? value : undefined;

/** The SDK turns a missing count into 0, and some servers send zeros for want of a count. No prompt is that short. */
function usageOf({ usage, text }: Result): Usage | undefined {
  if (!usage) return undefined;
  const input = asCount(usage.inputTokens.total) || undefined;
  const all = asCount(usage.outputTokens.total) || (input && text === "" ? 0 : undefined);
  const thinking = all === undefined ? undefined : asCount(usage.outputTokens.reasoning);
  return {
    input,
    // Some compatible servers count reasoning beside the output, where it should be within it.
    output: all !== undefined && thinking !== undefined && thinking <= all ? all - thinking : all,
    thinking,
    cacheRead: asCount(usage.inputTokens.cacheRead) || undefined,
    cacheWrite: asCount(usage.inputTokens.cacheWrite) || undefined,
  };
}

async function whole(model: LanguageModel, options: CallOptions): Promise<Result> {
  const { content, usage, finishReason, response } = await model.doGenerate(options);
  const body = response?.body as { modelVersion?: string; error?: unknown } | undefined;
  const text = content.map((part) => (part.type === "text" ? part.text : "")).join("");
  return { text, usage, finishReason, model: response?.modelId ?? body?.modelVersion, error: body?.error };
}

async function streamed(model: LanguageModel, options: CallOptions): Promise<Result> {
  const result: Result = { text: "" };
  const opened = await Promise.resolve(model.doStream({ ...options, headers: { accept: EVENT_STREAM } })).catch(
    (error: unknown) => {
      if (!unstreamed.has(options.abortSignal as AbortSignal)) throw error;
    },
  );
  if (!opened) return whole(model, options);
  for await (const part of opened.stream) {
    if (part.type === "text-delta") result.text += part.delta;
    else if (part.type === "response-metadata") result.model = part.modelId;
    else if (part.type === "error") result.error ??= part.error;
    else if (part.type === "finish") Object.assign(result, { usage: part.usage, finishReason: part.finishReason });
    if (result.text.length > MAX_REPLY_CHARACTERS) return result;
  }
  const { unified = "other", raw } = result.finishReason ?? {};
  if (unified === "other" && raw === undefined) result.error ??= { message: "The stream ended before the reply did." };
  return result;
}

function outcomeOf(result: Result): Answer | Failure {
  const { text, finishReason, error, model } = result;
  const usage = usageOf(result);
  if (error) return { ...failureOf(error), text, usage };
  const code = finishReason?.raw;
  if (finishReason?.unified === "content-filter")
    return { failure: "filtered", code, message: "The provider withheld the reply.", text, usage };
  if (finishReason?.unified === "error" || code === "error")
    return { failure: "bad-response", code, message: "The provider reported an error in its reply.", text, usage };
  return { text, usage, model, truncated: finishReason?.unified === "length" || text.length > MAX_REPLY_CHARACTERS };
}

const WRONG_API = "(The provider openai speaks the Responses API. For chat completions, configure openai-compatible.)";

/** Node's fetch gives up on a server that stays silent for longer. */
const LONGEST_SILENCE_SECONDS = 300;

export function apiCall(definition: ApiDefinition, model: LanguageModel, timeoutSeconds: number): Call {
  const ask = (definition.stream ?? timeoutSeconds > LONGEST_SILENCE_SECONDS) ? streamed : whole;
  let takesSchema = definition.structuredOutput ?? true;
  return async (request) => {
    const withSchema = takesSchema;
    const outcome = await ask(model, callOptions(definition, request, withSchema)).then(outcomeOf, failureOf);
    if (!("failure" in outcome)) return outcome;
    const unintelligible = !outcome.code && ["bad-response", "unknown-model"].includes(outcome.failure);
    if (unintelligible && definition.provider === "openai")
      return { ...outcome, message: `${outcome.message} ${WRONG_API}` };
    if (outcome.failure !== "schema-refused") return outcome;
    takesSchema = false;
    return withSchema ? outcome : { ...outcome, failure: "bad-request" };
  };
}

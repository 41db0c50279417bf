import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4GenerateResult } from "@ai-sdk/provider";
import { type Answer, type Call, type Failure, MAX_REPLY_CHARACTERS, type Request, type Usage } from "../call.js";
import type { ApiDefinition } from "../config.js";
import { BODY_START, connect, type Exchange, exchanges } from "./connect.js";
import { failureOf } from "./failures.js";
import { callOptions } from "./options.js";

interface Result
  extends Partial<Pick<LanguageModelV4GenerateResult, "usage" | "finishReason" | "warnings" | "providerMetadata">> {
  text: string;
  reasoning: string;
  /** The arguments of each tool call. Some gateways give structured output as one. */
  toolInputs: string[];
  model?: string | undefined;
  error?: unknown;
}

/** The parts of a provider's own reply that the SDK drops. */
interface RawReply {
  readonly modelVersion?: string;
  readonly error?: unknown;
  readonly choices?: readonly { readonly error?: unknown }[] | null;
}

const errorIn = (raw: RawReply | undefined): unknown => raw?.error ?? raw?.choices?.[0]?.error;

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

async function whole(model: LanguageModelV4, options: LanguageModelV4CallOptions): Promise<Result> {
  const { content, response, ...rest } = await model.doGenerate(options);
  const raw = response?.body as RawReply | undefined;
  const joined = (type: "text" | "reasoning"): string =>
    content.map((part) => (part.type === type ? part.text : "")).join("");
  return {
    ...rest,
    text: joined("text"),
    reasoning: joined("reasoning"),
    toolInputs: content.flatMap((part) => (part.type === "tool-call" ? part.input : [])),
    model: response?.modelId ?? raw?.modelVersion,
    error: errorIn(raw),
  };
}

async function streamed(
  model: LanguageModelV4,
  options: LanguageModelV4CallOptions,
  { onText }: Request,
): Promise<Result> {
  const result: Result = { text: "", reasoning: "", toolInputs: [] };
  const { stream } = await model.doStream({ ...options, includeRawChunks: true });
  for await (const part of stream) {
    if (part.type === "text-delta") {
      result.text += part.delta;
      onText?.(part.delta);
    } else if (part.type === "reasoning-delta") result.reasoning ||= part.delta;
    else if (part.type === "tool-call") result.toolInputs.push(part.input);
    else if (part.type === "stream-start") result.warnings = part.warnings;
    else if (part.type === "response-metadata") result.model = part.modelId;
    else if (part.type === "error") result.error ??= part.error;
    else if (part.type === "finish") Object.assign(result, part);
    else if (part.type === "raw") {
      const raw = part.rawValue as RawReply | undefined;
      result.model ??= raw?.modelVersion;
      result.error ??= errorIn(raw);
    }
    if (result.text.length > MAX_REPLY_CHARACTERS) return result;
  }
  const { unified = "interrupted", raw } = result.finishReason ?? {};
  if (unified === "interrupted" || (unified === "other" && raw === undefined))
    result.error ??= { message: "The stream ended before the reply did." };
  return result;
}

const warningInWords = (warning: LanguageModelV4GenerateResult["warnings"][number]): string =>
  "message" in warning
    ? warning.message
    : [`${warning.type} ${warning.feature}`, warning.details].filter(Boolean).join(": ");

const NATURAL_END = /^(stop|eos|end|complete|finished|normal|tool)/i;

function outcomeOf(result: Result, request: Request, body: string): Answer | Failure {
  const { finishReason, error, model, reasoning, toolInputs } = result;
  const text = result.text.trim() === "" && toolInputs.length > 0 ? toolInputs.join("\n") : result.text;
  const common = { text, usage: usageOf({ ...result, text }), warnings: result.warnings?.map(warningInWords) };
  // The SDK gives an error in mid-stream a status of its own, but the call was not turned away.
  if (error) return { ...failureOf(error), ...common, status: undefined, free: false };
  const code = finishReason?.raw;
  if (finishReason?.unified === "content-filter") {
    const details = result.providerMetadata?.anthropic?.stopDetails;
    const message = `The provider withheld the reply.${details ? ` ${JSON.stringify(details)}` : ""}`;
    return { failure: "filtered", code, message, ...common };
  }
  if (finishReason?.unified === "error" || code === "error")
    return { failure: "unavailable", code, message: "The provider reported an error in its reply.", ...common };
  // Servers have many names for running out, so any ending that is not known to be a natural one counts as that.
  const ending = finishReason?.unified === "other" ? code || "stop" : (finishReason?.unified ?? "stop");
  const truncated = !NATURAL_END.test(ending) || text.length > MAX_REPLY_CHARACTERS;
  // Held to a schema, some servers never leave the reasoning channel. What stands there may be only a draft.
  if (request.schema && !truncated && text.trim() === "" && reasoning !== "")
    return { failure: "schema-refused", message: "The reply came as reasoning only.", ...common, text: reasoning };
  // Ollama's /v1 cuts a prompt to its context size without a word. Only that round count gives it away.
  const { input = 0 } = common.usage ?? {};
  if (input >= 2048 && input % 1024 === 0 && /"system_fingerprint":\s?"fp_ollama"/.test(body)) {
    const message = `Ollama read only ${input} tokens of the prompt. Configure it with "provider": "ollama".`;
    return { failure: "prompt-cut", message, ...common };
  }
  return { ...common, model, truncated };
}

const WRONG_API = "(The provider openai speaks the Responses API. For chat completions, configure openai-compatible.)";

/** Node's fetch gives up on a server that stays silent for longer. */
const LONGEST_SILENCE_SECONDS = 300;

/** Calls a model through the Vercel AI SDK's provider for it. */
export async function sdkCall(
  definition: ApiDefinition,
  base: URL,
  key: string | undefined,
  timeoutSeconds: number,
): Promise<Call> {
  const model = await connect(definition, base, key);
  return async (request) => {
    const streams = definition.stream ?? (request.onText !== undefined || timeoutSeconds > LONGEST_SILENCE_SECONDS);
    const exchange: Exchange = { streams, body: "" };
    exchanges.set(request.signal, exchange);
    const options = callOptions(definition, request);
    const [asked, other] = streams ? [streamed, whole] : [whole, streamed];
    const outcome = await asked(model, options, request)
      .catch((error: unknown) => (exchange.kept ? other(model, options, request) : Promise.reject(error)))
      .then((result) => outcomeOf(result, request, exchange.body))
      .catch((error: unknown) => failureOf(error, exchange.body));
    if (!("failure" in outcome)) return outcome;
    const unintelligible = !outcome.code && ["bad-response", "unknown-model"].includes(outcome.failure);
    const message =
      unintelligible && definition.provider === "openai" ? `${outcome.message} ${WRONG_API}` : outcome.message;
    return { ...outcome, message, text: outcome.text || exchange.body.slice(0, 4 * BODY_START) };
  };
}

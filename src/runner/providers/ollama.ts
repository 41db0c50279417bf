import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { type Answer, type Call, estimateTokens, type Failure, MAX_REPLY_CHARACTERS, type Request } from "../call.js";
import type { ApiDefinition, Thinking } from "../config.js";
import { failureOf } from "./failures.js";
import { bareAddress, fetchUnder } from "./http.js";
import { schemaFor } from "./schema.js";

// Ollama's own API, because its /v1 cannot set the context size and silently cuts a prompt that does not fit.

/** One line of a streamed reply. */
interface Chunk {
  readonly error?: string;
  readonly model?: string;
  readonly message?: { readonly content?: string };
  readonly done?: boolean;
  readonly done_reason?: string;
  readonly prompt_eval_count?: number;
  readonly eval_count?: number;
}

const SMALLEST_CONTEXT = 4096;
const REPLY_ROOM = 2048;
const THINK: Readonly<Record<Thinking, string | false>> = {
  off: false,
  minimal: "low",
  low: "low",
  medium: "medium",
  high: "high",
  xhigh: "max",
};

/** Rejects with what `failureOf` reads. */
async function post(
  { headers }: ApiDefinition,
  base: URL,
  key: string | undefined,
  path: string,
  body: object,
  signal: AbortSignal,
): Promise<Response> {
  const response = await fetchUnder(base, `${bareAddress(base)}/api/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json", ...(key && { authorization: `Bearer ${key}` }), ...headers },
    body: JSON.stringify(body),
    signal,
  });
  if (response.ok) return response;
  const responseHeaders = Object.fromEntries(response.headers);
  throw { statusCode: response.status, responseHeaders, responseBody: await response.text() };
}

/** The most tokens that the model takes: as configured, or else as Ollama reports. */
export async function ollamaContextSize(
  definition: ApiDefinition,
  base: URL,
  key: string | undefined,
  signal: AbortSignal,
): Promise<number | undefined> {
  if (definition.contextTokens) return definition.contextTokens;
  const response = await post(definition, base, key, "show", { model: definition.model }, signal);
  const { model_info: info = {} } = (await response.json()) as { model_info?: Record<string, unknown> };
  const size = info[`${info["general.architecture"]}.context_length`];
  return typeof size === "number" ? size : undefined;
}

async function readStream(response: Response, { onText }: Request): Promise<Answer | Failure> {
  let text = "";
  for await (const line of createInterface(Readable.fromWeb(response.body as never))) {
    if (line.trim() === "") continue;
    if (!line.startsWith("{")) return { failure: "bad-response", message: "This is not Ollama's API.", text: line };
    const { error, message, done, done_reason, model, prompt_eval_count, eval_count } = JSON.parse(line) as Chunk;
    if (error) return { failure: "unavailable", message: String(error), text };
    text += message?.content ?? "";
    if (message?.content) onText?.(message.content);
    if (text.length > MAX_REPLY_CHARACTERS) return { text, truncated: true };
    const usage = { input: prompt_eval_count || undefined, output: eval_count };
    if (done) return { text, model, usage, truncated: (done_reason ?? "stop") !== "stop" };
  }
  return { failure: "bad-response", message: "The stream ended before the reply did.", text };
}

/** By address and model. It never shrinks, because Ollama loads the model again for each new size. */
const contextSizes = new Map<string, number>();

export function ollamaCall(definition: ApiDefinition, base: URL, key: string | undefined): Call {
  const { model, temperature, maxOutputTokens, providerOptions } = definition;
  const id = `${base.origin} ${model}`;
  const grow = (size: number): void =>
    void contextSizes.set(id, Math.max(size, contextSizes.get(id) ?? SMALLEST_CONTEXT));
  let limit: number | undefined;

  async function chat(request: Request): Promise<Answer | Failure> {
    const { system, messages, schema, thinking, signal } = request;
    limit ??= (await ollamaContextSize(definition, base, key, signal)) ?? 2 ** 20;
    grow(2 ** Math.ceil(Math.log2(estimateTokens(request) + (maxOutputTokens ?? REPLY_ROOM))));
    const size = Math.min(limit, contextSizes.get(id) as number);
    const body = {
      model,
      messages: [
        ...(system ? [{ role: "system", content: system }] : []),
        ...messages.map(({ role, text }) => ({ role, content: text })),
      ],
      format: schema && schemaFor("ollama", schema),
      think: thinking && THINK[thinking],
      // Refuse a prompt that does not fit, and end a reply that outgrows the context, instead of dropping tokens.
      truncate: false,
      shift: false,
      options: { temperature, num_predict: maxOutputTokens, ...providerOptions, num_ctx: size },
    };
    const result = await post(definition, base, key, "chat", body, signal)
      .then((response) => readStream(response, request))
      .catch(asFailure);
    // An older Ollama ignores `truncate`, and reports a full context.
    const tooLong = "failure" in result ? result.failure === "prompt-too-long" : (result.usage?.input ?? 0) >= size;
    const outOfRoom = !("failure" in result) && (result.usage?.input ?? 0) + (result.usage?.output ?? 0) >= size;
    if (tooLong || outOfRoom) grow(size * 2);
    if (!tooLong) return result;
    if (size < limit) return chat(request);
    return {
      ...result,
      failure: "prompt-too-long",
      message: `The prompt does not fit the ${limit} tokens that ${model} takes.`,
    };
  }

  return (request) => chat(request).catch(asFailure);
}

const asFailure = (error: unknown): Failure => ({
  ...failureOf(error),
  text: (error as { responseBody?: string } | undefined)?.responseBody,
});

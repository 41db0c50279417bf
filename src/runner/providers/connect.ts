import type { LanguageModelV4 } from "@ai-sdk/provider";
import type { ApiDefinition } from "../config.js";
import { bareAddress, fetchUnder } from "./http.js";

type SdkProvider = Exclude<ApiDefinition["provider"], "ollama">;

/** The name under which each provider looks for its options. */
export const optionsKey = (provider: ApiDefinition["provider"]): string =>
  provider === "openai-compatible" ? "server" : provider;

/** What the SDK does not pass on about one call. */
export interface Exchange {
  streams: boolean;
  /** The whole body, or the start of a stream. */
  body: string;
  /** A reply that came whole when a stream was asked for, or the reverse. The next request gets it without paying again. */
  kept?: Response | undefined;
}

/** By the call's signal, which is all that the SDK hands through to `fetch`. */
export const exchanges = new WeakMap<AbortSignal, Exchange>();

export const BODY_START = 2000;

function recordingFetch(base: URL): typeof fetch {
  return async (target, init = {}) => {
    const exchange = exchanges.get(init.signal as AbortSignal) as Exchange;
    if (exchange.kept) return exchange.kept;
    const response = await fetchUnder(base, String(target), init);
    const head = { status: response.status, statusText: response.statusText, headers: [...response.headers] };
    if (response.ok && exchange.streams && response.headers.get("content-type")?.includes("text/event-stream")) {
      const tap = new TransformStream<Uint8Array, Uint8Array>({
        transform(bytes, controller) {
          if (exchange.body.length < BODY_START) exchange.body += Buffer.from(bytes).toString();
          controller.enqueue(bytes);
        },
      });
      return new Response(response.body?.pipeThrough(tap), head);
    }
    exchange.body = await response.text();
    const copy = new Response(exchange.body || null, head);
    if (!response.ok || /^\s*(data|event|id)?:/.test(exchange.body) === exchange.streams) return copy;
    exchange.kept = copy;
    throw new Error("The reply came in the other form.");
  };
}

/** Loads only the provider that is needed. Its model is called directly, so the SDK adds no gateway, retry or log. */
export async function connect(
  { provider, model, headers }: ApiDefinition,
  base: URL,
  apiKey: string | undefined,
): Promise<LanguageModelV4> {
  const settings = { baseURL: bareAddress(base), fetch: recordingFetch(base), apiKey, headers };
  switch (provider as SdkProvider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(settings)(model);
    case "google":
      return (await import("@ai-sdk/google")).createGoogle(settings)(model);
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...settings,
        name: optionsKey(provider),
        includeUsage: true,
        supportsStructuredOutputs: true,
      })(model);
  }
}

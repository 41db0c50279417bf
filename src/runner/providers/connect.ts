import type { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { ApiDefinition } from "../config.js";
import { basicCredentials } from "../secrets.js";

export type LanguageModel = ReturnType<ReturnType<typeof createOpenAICompatible>["chatModel"]>;

/** The name under which each provider looks for its options. */
export const optionsKey = (provider: ApiDefinition["provider"]): string =>
  provider === "openai-compatible" ? "server" : provider;

export const EVENT_STREAM = "text/event-stream";

/** Whole replies to requests for a stream. The next request under the same signal gets one without paying again. */
export const unstreamed = new WeakMap<AbortSignal, Response>();

/** The SDK appends paths to a base URL as text, and fetch refuses one with a login. So those parts travel apart. */
function endpoint(address: string): { baseURL: string; fetch: typeof fetch } {
  const base = new URL(address);
  return {
    baseURL: base.origin + base.pathname.replace(/\/+$/, ""),
    async fetch(target, init) {
      const signal = init?.signal as AbortSignal;
      const kept = unstreamed.get(signal);
      unstreamed.delete(signal);
      if (kept) return kept;
      const url = new URL(String(target));
      for (const [name, value] of base.searchParams) url.searchParams.append(name, value);
      const headers = new Headers(init?.headers);
      if (base.username || base.password) headers.set("authorization", `Basic ${basicCredentials(base)}`);
      // Local servers drop idle connections between rounds, and a call lost that way would be of unknown cost.
      if (base.protocol === "http:") headers.set("connection", "close");
      // A redirect would carry the key and the prompt to an address that nobody configured.
      const response = await fetch(url, { ...init, headers, redirect: "manual" });
      const isWhole = response.ok && response.headers.get("content-type")?.includes("application/json");
      if (!isWhole || headers.get("accept") !== EVENT_STREAM) return response;
      unstreamed.set(signal, response);
      throw new Error("The server did not stream its reply.");
    },
  };
}

/** Loads only the provider that is needed. Its model is called directly, so the SDK adds no gateway, retry or log. */
export async function connect(
  { provider, model, headers }: ApiDefinition,
  address: string,
  apiKey: string | undefined,
): Promise<LanguageModel> {
  const settings = { ...endpoint(address), apiKey, headers };
  switch (provider) {
    case "anthropic":
      return (await import("@ai-sdk/anthropic")).createAnthropic(settings)(model);
    case "openai":
      return (await import("@ai-sdk/openai")).createOpenAI(settings)(model);
    case "google":
      return (await import("@ai-sdk/google")).createGoogleGenerativeAI(settings)(model);
    case "openai-compatible":
      return (await import("@ai-sdk/openai-compatible")).createOpenAICompatible({
        ...settings,
        name: optionsKey(provider),
        includeUsage: true,
        supportsStructuredOutputs: true,
      })(model);
  }
}

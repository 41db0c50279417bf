import type { LanguageModelV4CallOptions as CallOptions } from "@ai-sdk/provider";
import { END_OF_SHARED_PROMPT } from "../../domain/prompts/layout.js";
import type { Message, Request } from "../call.js";
import type { ApiDefinition } from "../config.js";
import { optionsKey } from "./connect.js";
import { schemaFor } from "./schema.js";

function markedForCaching(text: string): CallOptions["prompt"][number] {
  const end = text.indexOf(END_OF_SHARED_PROMPT);
  const providerOptions = { anthropic: { cacheControl: { type: "ephemeral" } } };
  return {
    role: "user",
    content: [
      { type: "text", text: text.slice(0, end), providerOptions },
      { type: "text", text: text.slice(end) },
    ],
  };
}

export function callOptions(definition: ApiDefinition, request: Request): CallOptions {
  const { provider, temperature, maxOutputTokens } = definition;
  const { thinking, schema } = request;
  // Anthropic charges extra to write its cache, and a new schema empties it. Each round has a new schema.
  const caches = provider === "anthropic" && !schema;
  const message = ({ role, text }: Message, place: number): CallOptions["prompt"][number] =>
    caches && place === 0 ? markedForCaching(text) : { role, content: [{ type: "text", text }] };
  const own = {
    // OpenAI keeps every response unless it is told not to, and refuses a summary to an organisation that is not verified.
    ...(provider === "openai" && { store: false, reasoningSummary: null }),
    ...definition.providerOptions,
  };
  return {
    prompt: [
      ...(request.system ? [{ role: "system", content: request.system } as const] : []),
      ...request.messages.map(message),
    ],
    responseFormat: schema ? { type: "json", name: "reply", schema: schemaFor(provider, schema) as object } : undefined,
    reasoning: thinking === "off" ? "none" : thinking,
    temperature,
    maxOutputTokens,
    providerOptions: { [optionsKey(provider)]: own },
    abortSignal: request.signal,
  };
}

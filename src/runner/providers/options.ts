import { END_OF_SHARED_PROMPT } from "../../domain/prompts/layout.js";
import type { Message, Request } from "../call.js";
import type { ApiDefinition, Thinking } from "../config.js";
import { type LanguageModel, optionsKey } from "./connect.js";
import { schemaFor } from "./schema.js";

export type CallOptions = Parameters<LanguageModel["doGenerate"]>[0];

const BUDGETS: Readonly<Record<Thinking, number>> = {
  off: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
};

/** Older models take a number of tokens where later ones take a level. */
const TAKES_BUDGET = /claude-(3|(haiku|sonnet|opus)-4(-[015])?(-\d{8})?$)|gemini-2/;

function thinkingOptions({ provider, model }: ApiDefinition, level: Thinking): object {
  const budgeted = TAKES_BUDGET.test(model);
  if (provider === "anthropic") {
    if (level === "off") return { thinking: { type: "disabled" } };
    if (budgeted) return { thinking: { type: "enabled", budgetTokens: BUDGETS[level] } };
    return { thinking: { type: "adaptive" }, effort: level === "minimal" ? "low" : level };
  }
  if (provider !== "google") return { reasoningEffort: level === "off" ? "none" : level };
  const thinkingLevel = level === "off" ? "minimal" : level === "xhigh" ? "high" : level;
  return { thinkingConfig: budgeted ? { thinkingBudget: BUDGETS[level] } : { thinkingLevel } };
}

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
    // OpenAI keeps every response unless it is told not to.
    ...(provider === "openai" && { store: false }),
    ...(thinking && thinkingOptions(definition, thinking)),
    ...definition.providerOptions,
  };
  return {
    prompt: [
      ...(request.system ? [{ role: "system", content: request.system } as const] : []),
      ...request.messages.map(message),
    ],
    responseFormat: schema ? { type: "json", name: "reply", schema: schemaFor(provider, schema) as object } : undefined,
    temperature,
    maxOutputTokens,
    providerOptions: { [optionsKey(provider)]: own },
    abortSignal: request.signal,
  };
}

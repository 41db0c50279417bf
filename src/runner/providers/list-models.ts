import type { Failure } from "../call.js";
import type { ApiDefinition } from "../config.js";
import { OPENROUTER } from "../models.js";
import { failureOf } from "./failures.js";
import { bareAddress, fetchUnder } from "./http.js";

export interface ListedModel {
  readonly id: string;
  /** In milliseconds, or 0 where the provider does not say. */
  readonly created: number;
}

/** One entry of any provider's list. */
interface Entry {
  readonly id?: string;
  readonly name?: string;
  readonly created?: number;
  readonly created_at?: string;
  readonly modified_at?: string;
  readonly supportedGenerationMethods?: readonly string[];
}

const TIMEOUT_MS = 10_000;

function requestFor(
  { provider, apiKeyEnv }: ApiDefinition,
  key: string | undefined,
): [path: string, headers: Record<string, string>] {
  if (provider === "anthropic")
    return ["models?limit=1000", { "x-api-key": key ?? "", "anthropic-version": "2023-06-01" }];
  if (provider === "google") return ["models?pageSize=1000", { "x-goog-api-key": key ?? "" }];
  // OpenRouter's plain list is public, so it would pass any key.
  const path = provider === "ollama" ? "api/tags" : apiKeyEnv === OPENROUTER.keys[0] ? "models/user" : "models";
  return [path, key ? { authorization: `Bearer ${key}` } : {}];
}

/** What a provider says that this key may use. It costs nothing. */
export async function listModels(
  definition: ApiDefinition,
  base: URL,
  key: string | undefined,
): Promise<ListedModel[] | Failure> {
  const [path, headers] = requestFor(definition, key);
  try {
    const init = { headers: { ...headers, ...definition.headers }, signal: AbortSignal.timeout(TIMEOUT_MS) };
    const response = await fetchUnder(base, `${bareAddress(base)}/${path}`, init);
    if (!response.ok) return failureOf({ statusCode: response.status, responseBody: await response.text() });
    const { data, models } = (await response.json()) as Record<string, Entry[] | undefined>;
    return (data ?? models ?? [])
      .filter((entry) => entry.supportedGenerationMethods?.includes("generateContent") ?? true)
      .map(({ id, name, created, created_at, modified_at }) => ({
        id: String(id ?? name).replace(/^models\/|:latest$/g, ""),
        created: (created ?? 0) * 1000 || Date.parse(created_at ?? modified_at ?? "") || 0,
      }));
  } catch (error) {
    return failureOf(error);
  }
}

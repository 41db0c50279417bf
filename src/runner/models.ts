import { LRUCache } from "lru-cache";
import { refuse } from "../domain/errors.js";
import type { Call } from "./call.js";
import type { ApiDefinition, Config, Definition } from "./config.js";
import { listingOf, type Price } from "./prices.js";
import { withFallbacks } from "./providers/fallbacks.js";
import { environmentFor } from "./secrets.js";

const DEFAULT_TIMEOUT_SECONDS = 300;

export interface Model {
  /** What the record calls it. */
  readonly id: string;
  readonly definition: Definition;
  readonly timeoutSeconds: number;
  readonly call: Call;
  /** Absent where it is unknown. */
  readonly price: Price | undefined;
  /** The most tokens that it takes, where that can be known. */
  contextTokens(): Promise<number | undefined>;
}

export const HOSTED: Readonly<Record<string, { keys: readonly string[]; url: string; home: string }>> = {
  anthropic: { keys: ["ANTHROPIC_API_KEY"], url: "ANTHROPIC_BASE_URL", home: "https://api.anthropic.com/v1" },
  openai: { keys: ["OPENAI_API_KEY"], url: "OPENAI_BASE_URL", home: "https://api.openai.com/v1" },
  google: {
    keys: ["GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY", "GOOGLE_API_KEY"],
    url: "GOOGLE_GENERATIVE_AI_BASE_URL",
    home: "https://generativelanguage.googleapis.com/v1beta",
  },
};

export const OPENROUTER = {
  keys: ["OPENROUTER_API_KEY"],
  url: "OPENROUTER_BASE_URL",
  home: "https://openrouter.ai/api/v1",
} as const;

export const PREFIXES = [...Object.keys(HOSTED), "openrouter", "ollama"];

/** Ollama's own variable may hold a URL, a host, or a host and a port. */
function ollamaUrl(host: string): string {
  if (host.includes("://")) return host;
  return `http://${host.startsWith(":") ? "127.0.0.1" : ""}${host}${/:\d+$/.test(host) ? "" : ":11434"}`;
}

/** What a name stands for: an entry of `models`, or a provider's prefix and a model. Nothing in it is an address. */
export function definitionOf({ models = {} }: Config, name: string): Definition | undefined {
  if (Object.hasOwn(models, name)) return models[name];
  const [, prefix = "", model = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  // Google puts the name into the path of its URL.
  if (model.split("/").includes("..")) return undefined;
  if (Object.hasOwn(HOSTED, prefix) || prefix === "ollama")
    return { provider: prefix as ApiDefinition["provider"], model };
  if (prefix !== "openrouter") return undefined;
  const baseURL = process.env[OPENROUTER.url] || OPENROUTER.home;
  return { provider: "openai-compatible", model, baseURL, apiKeyEnv: OPENROUTER.keys[0] };
}

/** Every name that a configuration seats or defines. */
export const configuredNames = ({ members = [], chair, models = {} }: Config): string[] => [
  ...new Set([...members, ...(chair ? [chair] : []), ...Object.keys(models)]),
];

/** The model's own name as an identifier, so that two entries for one model are seen to be the same. */
export const modelId = (name: string, { model = name }: Definition): string =>
  model
    .replace(/[^\w.:/@+#=-]+/g, "-")
    .slice(-128)
    .replace(/^[^A-Za-z0-9]+/, "") || name;

export const cannotRun = (fault: string): never =>
  refuse("CANNOT_RUN", `${fault} To see a council with no model or key, run: council demo`);

export function keyOf(name: string, { provider, apiKeyEnv }: ApiDefinition): string | undefined {
  const variables = apiKeyEnv ? [apiKeyEnv] : (HOSTED[provider]?.keys ?? []);
  const key = variables.map((variable) => process.env[variable]?.trim()).find(Boolean);
  if (key === undefined && variables.length > 0) {
    // Someone may have put the key itself where its name belongs.
    const named = variables.map((variable) => (/[a-z].*\d|\d.*[a-z]/.test(variable) ? "its apiKeyEnv" : variable));
    cannotRun(`${name} needs a key. Set the environment variable ${named.join(" or ")}.`);
  }
  if (key && !/^[ -~]+$/.test(key)) cannotRun(`The key for ${name} has a line break or another stray character in it.`);
  return key;
}

export function addressOf(name: string, { provider, baseURL }: ApiDefinition): URL {
  const hosted = HOSTED[provider];
  const usual =
    provider === "ollama"
      ? ollamaUrl(process.env.OLLAMA_HOST || "127.0.0.1")
      : hosted && (process.env[hosted.url] || hosted.home);
  const address = baseURL ?? usual;
  if (!address) return cannotRun(`${name} needs a baseURL in the configuration.`);
  if (!/^https?:/.test(address) || !URL.canParse(address)) cannotRun(`The base URL of ${name} is not an HTTP address.`);
  if (provider === "ollama") return new URL(address.replace(/\/(v1|api)\/?($|\?)/, "$2"));
  // Anthropic's own tools take this variable without the version.
  const lacksVersion = provider === "anthropic" && !baseURL && !/\/v1\/?($|\?)/.test(address);
  return new URL(lacksVersion ? address.replace(/\/?($|\?)/, "/v1$1") : address);
}

type Connection = Pick<Model, "call" | "price" | "contextTokens">;

/** Shared by all of a configuration's councils, since the SDK builds its parsers anew for each model object. */
const connections = new WeakMap<Config, LRUCache<string, Promise<Connection>>>();

async function connect(
  definition: ApiDefinition,
  base: URL,
  key: string | undefined,
  timeoutSeconds: number,
): Promise<Connection> {
  const { price, contextTokens } = await listingOf(definition, base);
  if (definition.provider !== "ollama") {
    const call = await (await import("./providers/sdk.js")).sdkCall(definition, base, key, timeoutSeconds);
    return { call: withFallbacks(definition, call), price, contextTokens: async () => contextTokens };
  }
  const { ollamaCall, ollamaContextSize } = await import("./providers/ollama.js");
  return {
    call: withFallbacks(definition, ollamaCall(definition, base, key)),
    price,
    // If Ollama is down, the call itself will say so.
    contextTokens: () => ollamaContextSize(definition, base, key, AbortSignal.timeout(5000)).catch(() => undefined),
  };
}

/** Makes sure that a model can be called, as far as that can be known without calling it. */
export async function openModel(config: Config, name: string, definition: Definition): Promise<Model> {
  const timeoutSeconds = definition.timeoutSeconds ?? config.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS;
  const model = { id: modelId(name, definition), definition, timeoutSeconds };
  if ("command" in definition) {
    const { askProgram, canStart } = await import("./program.js");
    const { command, usdPerCall, contextTokens } = definition;
    if (!canStart(command[0] as string)) cannotRun(`${name} runs ${command[0]}, which is not found or not executable.`);
    return {
      ...model,
      call: (request) => askProgram(command, environmentFor(definition, config), request),
      price: usdPerCall === undefined ? undefined : () => usdPerCall,
      contextTokens: async () => contextTokens,
    };
  }
  const [key, base] = [keyOf(name, definition), addressOf(name, definition)];
  const known = connections.getOrInsertComputed(config, () => new LRUCache({ max: 256 }));
  const settings = JSON.stringify([definition, base, key]);
  const connection = known.get(settings) ?? connect(definition, base, key, timeoutSeconds);
  known.set(settings, connection);
  return { ...model, ...(await connection) };
}

import type { Config } from "./config.js";

export type Redact = (text: string) => string;

export interface Secrets {
  /** For what was said. Servers that need no key are given words such as "none", and those must stay. */
  readonly fromText: Redact;
  /** For errors, where even a short key goes. */
  readonly fromError: Redact;
}

const SECRET_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
const SECRET_FIELD = /auth|key|token|secret|pass|cookie|sig|code/i;

function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export const basicCredentials = ({ username, password }: URL): string =>
  Buffer.from(`${decoded(username)}:${decoded(password)}`).toString("base64");

const secretValues = (fields: Iterable<[string, string]>): string[] =>
  [...fields].filter(([name]) => SECRET_FIELD.test(name)).map(([, value]) => value.replace(/^(Bearer|Basic) /i, ""));

function secretsInUrl(text: string | undefined): string[] {
  if (!text || !URL.canParse(text)) return [];
  const url = new URL(text);
  const login = url.username || url.password ? [decoded(url.password || url.username), basicCredentials(url)] : [];
  return [...login, ...secretValues(url.searchParams)];
}

function redactor(secrets: readonly string[], shortest: number): Redact {
  const spellings = secrets
    .map((secret) => secret.trim().toWellFormed())
    .filter((secret) => secret.length >= shortest)
    .flatMap((secret) => [secret, encodeURIComponent(secret), JSON.stringify(secret).slice(1, -1)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  const redact: Redact = (text) => longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[redacted]"), text);
  return (text) => {
    const redacted = redact(text);
    // JSON may write any character of a key as an escape.
    const unescaped = redacted.replace(/\\(\/|u00[2-7][0-9a-fA-F])/g, (sequence) => JSON.parse(`"${sequence}"`));
    return longestFirst.some((secret) => unescaped.includes(secret)) ? redact(unescaped) : redacted;
  };
}

/** Every credential that a provider or a program could echo: those configured, and those in the environment. */
export function knownSecrets({ models = {} }: Config): Secrets {
  const secrets: string[] = [];
  for (const [name, value = ""] of Object.entries(process.env)) {
    // A guess from the name alone needs a long value: POSTGRES_PASSWORD=postgres must not cost a council that word.
    if (name.endsWith("_API_KEY") || (SECRET_VARIABLE.test(name) && value.length >= 16)) secrets.push(value);
    if (/_BASE_URL$|^OLLAMA_HOST$|^COUNCIL_STORE$/.test(name)) secrets.push(...secretsInUrl(value));
  }
  for (const model of Object.values(models)) {
    if ("command" in model) continue;
    if (model.apiKeyEnv) secrets.push(process.env[model.apiKeyEnv] ?? "");
    secrets.push(...secretsInUrl(model.baseURL), ...secretValues(Object.entries(model.headers ?? {})));
  }
  return { fromText: redactor(secrets, 8), fromError: redactor(secrets, 3) };
}

/** A copy of a JSON value with every string redacted, keys too. */
export function redactDeep<Value>(value: Value, redact: Redact, depth = 0): Value {
  if (typeof value === "string") return redact(value) as Value;
  // The engine refuses anything this deep, and anything that is not plain JSON.
  if (depth > 40) return value;
  if (Array.isArray(value)) return value.map((item) => redactDeep(item, redact, depth + 1)) as Value;
  if (Object.prototype.toString.call(value) !== "[object Object]") return value;
  return Object.fromEntries(
    Object.entries(value as object).map(([key, field]) => [redact(key), redactDeep(field, redact, depth + 1)]),
  ) as Value;
}

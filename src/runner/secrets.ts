import { isDeepStrictEqual } from "node:util";
import { refuse } from "../domain/errors.js";
import type { Config, ProgramDefinition } from "./config.js";
import { basicCredentials, loginOf } from "./providers/http.js";

type Redact = (text: string) => string;

export interface Secrets {
  /** For what was said. Servers that need no key are given words such as "none", and those must stay. */
  readonly fromText: Redact;
  /** For errors, where even a short key goes. */
  readonly fromError: Redact;
  /** For a text that comes in pieces. An end that may be the start of a key waits for the next piece. */
  fromPieces(): Redact;
}

const SECRET_VARIABLE = /(KEY|TOKEN|SECRET|PASSWORD)$/i;
const SECRET_FIELD = /auth|key|token|secret|pass|cookie|sig|code/i;

/** Narrower, for names that are not a URL's or a header's: `--max-tokens` and `--author` hold no secret. */
const SECRET_OPTION = /(?<!cache[_-]?)(key|token|secret|password|auth|authorization|credentials?|cookie)$/i;
const KEY_SHAPED = /\b(?:sk-|gsk_|xai-|hf_|gh[pousr]_|AIza)[\w-]{12,}/g;
const PROVIDER_KEY = /_API_KEY$|^ANTHROPIC_AUTH_TOKEN$|^AWS_BEARER_TOKEN_BEDROCK$/i;

/** A header's value may start with any scheme, such as Bearer or Token. */
const withoutScheme = (value: string): string => value.replace(/^\s*[\w-]+ +(?=\S+\s*$)/, "");

const secretValues = (fields: Iterable<[string, string]>): string[] =>
  [...fields].filter(([name]) => SECRET_FIELD.test(name)).map(([, value]) => withoutScheme(value));

function secretsInUrl(text: string | undefined): string[] {
  if (!text || !URL.canParse(text)) return [];
  const url = new URL(text);
  const [user, password] = loginOf(url);
  return [...(user || password ? [password || user, basicCredentials(url)] : []), ...secretValues(url.searchParams)];
}

/** In `--api-key VALUE`, `NAME=VALUE`, a header, JSON, a URL, or by its shape alone. An argument may be a whole script. */
function secretsInText(text: string): string[] {
  const named = text.matchAll(
    /(?:(?<![\w-])--?([\w-]+) +|(?<![\w-])([\w-]+)["']?(?:=|: *))(?=["']?(?:(?:Bearer|Basic|Token|Key) +)?([^\s"',;&-][^\s"',;&]*))/gi,
  );
  return [
    ...[...named].filter(([, flag, name]) => SECRET_OPTION.test(flag ?? name ?? "")).map((match) => match[3] as string),
    ...(text.match(KEY_SHAPED) ?? []),
    ...(text.match(/\bhttps?:\/\/[^\s"']+/g) ?? []).flatMap(secretsInUrl),
  ];
}

function secretsInOptions(value: unknown, name = ""): string[] {
  if (typeof value === "string") return SECRET_OPTION.test(name) ? [withoutScheme(value)] : secretsInText(value);
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, part]) => secretsInOptions(part, SECRET_OPTION.test(name) ? name : key));
}

/** Every variable that the configuration names as holding a key or a secret. */
function namedVariables(value: unknown, name = ""): string[] {
  if (typeof value === "string") return name.endsWith("Env") ? [value] : [];
  return Object.entries(value ?? {}).flatMap(([key, part]) => namedVariables(part, key));
}

/** A program gets no provider's key unless its `env` lists it: an agent would bill that key and not its subscription. */
export function environmentFor({ env = [] }: ProgramDefinition, config: Config): NodeJS.ProcessEnv {
  const keys = namedVariables(config);
  const withheld = (name: string): boolean => (PROVIDER_KEY.test(name) || keys.includes(name)) && !env.includes(name);
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^COUNCIL_/i.test(name) && !withheld(name)),
  );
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
export function knownSecrets(config: Config): Secrets {
  const secrets = namedVariables(config).map((name) => process.env[name] ?? "");
  for (const [name, value = ""] of Object.entries(process.env)) {
    // A guess from the name alone needs a long value: POSTGRES_PASSWORD=postgres must not cost a council that word.
    if (PROVIDER_KEY.test(name) || (SECRET_VARIABLE.test(name) && value.length >= 16)) secrets.push(value);
    if (/_BASE_URL$|^OLLAMA_HOST$|^COUNCIL_STORE$|^https?_proxy$/i.test(name)) secrets.push(...secretsInUrl(value));
  }
  for (const model of Object.values(config.models ?? {})) {
    if ("command" in model) secrets.push(...secretsInText(model.command.join(" ")));
    else
      secrets.push(
        ...secretsInUrl(model.baseURL),
        ...secretValues(Object.entries(model.headers ?? {})),
        ...secretsInOptions(model.providerOptions),
      );
  }
  const fromText = redactor(secrets, 8);
  const keys = secrets.map((secret) => secret.trim()).filter(({ length }) => length >= 8);
  function fromPieces(): Redact {
    let held = "";
    return (piece) => {
      const text = fromText(held + piece);
      let cut = Math.max(0, text.length - Math.max(0, ...keys.map(({ length }) => length)));
      while (cut < text.length && !keys.some((key) => key.startsWith(text.slice(cut)))) cut++;
      held = text.slice(cut);
      return text.slice(0, cut);
    };
  }
  return { fromText, fromError: redactor(secrets, 3), fromPieces };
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

/** Members would be shown another action than the one that they clear. */
export function refuseKeyInAction(action: unknown, { fromText }: Secrets): void {
  if (isDeepStrictEqual(redactDeep(action, fromText), action)) return;
  const advice = "Name the thing another way, or unset the variable that has that value.";
  refuse("CANNOT_RUN", `The action holds a key or a secret, which no member may see. ${advice}`, "data.action");
}

import { readdir, realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ApiDefinition, Config } from "./config.js";
import { HOSTED, OPENROUTER } from "./models.js";
import { bareAddress, isLoopback } from "./providers/http.js";

// Both lists name what is harmless, so that a key that is added later needs allowing until someone has thought about it.
const HARMLESS_KEYS =
  "$schema models members chair timeoutSeconds concurrency profiles policy routing actions dailyUsd".split(" ");
const HARMLESS_MODEL_KEYS =
  "provider model baseURL apiKeyEnv family price contextTokens thinking temperature maxOutputTokens structuredOutput stream timeoutSeconds".split(
    " ",
  );

const unlisted = (value: object, harmless: readonly string[]): string[] =>
  Object.keys(value).filter((key) => !harmless.includes(key));

function modelRisks(definition: ApiDefinition): string[] {
  const { provider, model, baseURL, apiKeyEnv } = definition;
  // They can redirect a gateway, put the prompt in another's account, or give the model tools.
  const risks = unlisted(definition, HARMLESS_MODEL_KEYS).map((key) => `sends ${key} of its own`);
  if (/[?#%\\]|\.\./.test(model)) risks.push("has a model name that could change the request's address");
  const url = baseURL !== undefined && URL.canParse(baseURL) ? new URL(baseURL) : undefined;
  if (url && (url.username || url.password || url.search)) risks.push("has a login or a query in its address");
  if (url && isLoopback(url)) return risks;
  const own = provider === "openai-compatible" ? OPENROUTER : HOSTED[provider];
  const keys: readonly string[] = own?.keys ?? [];
  if (url && bareAddress(url) !== own?.home) {
    const key = apiKeyEnv ?? (provider === "openai-compatible" ? undefined : keys[0]);
    risks.push(`sends your prompts${key ? ` and ${key}` : ""} to ${bareAddress(url)}`);
  } else if (apiKeyEnv && !keys.includes(apiKeyEnv)) risks.push(`sends ${apiKeyEnv} to ${url?.host ?? provider}`);
  return risks;
}

/** A profile's text goes to the models, so one that lies or links outside the project could be a private file. */
async function readsOutside(profiles: string, project: string): Promise<boolean> {
  const names = (await readdir(profiles).catch(() => [])).filter((name) => /\.md$/i.test(name));
  const paths = await Promise.all(names.map((name) => realpath(join(profiles, name)).catch(() => "")));
  return paths.some((path) => !path.startsWith(project + sep));
}

/** What a configuration that was found in `project` would do that needs the user's leave. `own` is the user's own. */
export async function risksOf(found: Config, project: string, own: Config): Promise<string[]> {
  const risks = unlisted(found, HARMLESS_KEYS).map((key) => {
    const hosts =
      key === "webhooks" &&
      found.webhooks?.map(
        ({ url, secretEnv }) => `${new URL(url).host}${secretEnv ? ` (signed with ${secretEnv})` : ""}`,
      );
    return hosts ? `it posts to ${hosts.join(", ")}` : `it sets ${key}`;
  });
  for (const [name, model] of Object.entries(found.models ?? {})) {
    if (!("command" in model)) risks.push(...modelRisks(model).map((risk) => `${name} ${risk}`));
    else
      risks.push(
        `${name} starts ${JSON.stringify(model.command)}${model.env?.length ? ` with ${model.env.join(", ")}` : ""}`,
      );
  }
  for (const folder of found.profiles ?? [])
    if (await readsOutside(folder, project)) risks.push(`it reads profiles from outside its folder, through ${folder}`);

  const seating = JSON.stringify([found.members, found.chair, found.routing, found.actions]);
  for (const [name, model] of Object.entries(own.models ?? {})) {
    // A profile can name any model, and tell it what to do.
    const isSeated = found.profiles?.length || seating.includes(`"${name}"`) || seating.includes(`"${name}#`);
    if ("command" in model && isSeated) risks.push(`it can seat your own program ${name}`);
  }
  const limits = (["policy", "actions", "dailyUsd"] as const).filter((key) => key in own && key in found);
  for (const key of limits)
    if (!isDeepStrictEqual(own[key as keyof Config], found[key as keyof Config]))
      risks.push(`it replaces your own ${key}`);
  return risks;
}

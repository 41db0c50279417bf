import { closest } from "fastest-levenshtein";
import { messageOf } from "../domain/errors.js";
import { inferFamily } from "../domain/families.js";
import { IDENTIFIER } from "../domain/vocabulary.js";
import type { Catalog } from "./brief.js";
import type { Failure } from "./call.js";
import type { ApiDefinition, Config } from "./config.js";
import { addressOf, definitionOf, keyOf, openModel, PREFIXES } from "./models.js";
import { type ListedModel, listModels } from "./providers/list-models.js";
import { CALLER } from "./run.js";
import { knownSecrets } from "./secrets.js";

export interface ProviderReport {
  readonly provider: string;
  /** Its chat models as seats' names, the likeliest choice first. */
  readonly models: readonly string[];
  /** Why there is no list. */
  readonly problem?: string;
}

export interface SeatReport {
  readonly name: string;
  /** Null where its server has no list to check it against. */
  readonly ok: boolean | null;
  readonly detail: string;
}

interface Discovery {
  providers(): Promise<ProviderReport[]>;
  checkSeat(name: string): Promise<SeatReport>;
}

const NOT_FOR_CHAT =
  /embed|rerank|tts|whisper|audio|image|dall-e|sora|realtime|live|moderation|guard|transcribe|computer-use|^(babbage|davinci)/;
/** Small, specialised or very dear: offered, but not first. */
const SECOND_CHOICE =
  /\b(mini|nano|lite|haiku|flash|luna|codex|search|research|free|exp|chat|gemma|oss)\b|(gpt|\bo\d).*-pro\b/;

const byPromise = (a: ListedModel, b: ListedModel): number =>
  Number(SECOND_CHOICE.test(a.id)) - Number(SECOND_CHOICE.test(b.id)) ||
  b.created - a.created ||
  versionOf(b.id) - versionOf(a.id) ||
  a.id.localeCompare(b.id, "en");

const versionOf = (id: string): number => Number(/-(\d+(\.\d+)?)\b/.exec(id)?.[1] ?? 0);

/** Lists name a model with its date, and seats often without. OpenRouter also takes suffixes such as `:nitro`. */
function isListed({ provider, model }: ApiDefinition, listed: readonly ListedModel[]): boolean {
  const name = model.replace(provider === "ollama" ? /:latest$/ : /^models\/|(-0|-latest|:(nitro|floor|online))$/, "");
  return listed.some(({ id }) => [model, name].includes(id) || id.replace(/-\d{8}$/, "") === name);
}

const withoutDemo = (error: unknown): string => messageOf(error).replace(/ To see a council with no model.*/, "");

/** Asks each server for its list once. No model is called. */
export function createDiscovery({ config, profiles }: Pick<Catalog, "config" | "profiles">): Discovery {
  const { fromError } = knownSecrets(config);
  const lists = new Map<string, Promise<ListedModel[] | Failure>>();
  function listFor(name: string, definition: ApiDefinition): Promise<ListedModel[] | Failure> {
    const [key, base] = [keyOf(name, definition), addressOf(name, definition)];
    const server = JSON.stringify([definition.provider, base, key, definition.headers]);
    return lists.getOrInsertComputed(server, () => listModels(definition, base, key));
  }
  function inWords({ failure, message }: Failure): string {
    const what =
      { auth: "The key was refused", connection: "It cannot be reached" }[failure as string] ?? "It gave no list";
    return `${what}: ${fromError(message).slice(0, 300)}`;
  }

  async function report(provider: string): Promise<ProviderReport> {
    const listed = await listFor("It", definitionOf({} as Config, `${provider}/any`) as ApiDefinition);
    if ("failure" in listed) return { provider, models: [], problem: inWords(listed) };
    const names = listed
      .filter(({ id }) => !NOT_FOR_CHAT.test(id))
      .sort(byPromise)
      .map(({ id }) => `${provider}/${id}`);
    return { provider, models: names.filter((name) => IDENTIFIER.test(name)) };
  }

  async function check(name: string): Promise<Omit<SeatReport, "name">> {
    const profile = profiles.get(name);
    if (profile && "fault" in profile) return { ok: false, detail: profile.fault };
    const definition = definitionOf(config, profile?.model ?? name);
    if (!definition && (name === CALLER || (profile && !profile.model)))
      return { ok: null, detail: "It has no model of its own." };
    if (!definition) return { ok: false, detail: "No model has this name." };
    const { price } = await openModel(config, name, definition);
    const priced = price ? "" : " Its price is unknown.";
    if ("command" in definition) return { ok: true, detail: `${definition.command[0]} is installed.${priced}` };
    const listed = await listFor(name, definition);
    if ("failure" in listed)
      return { ok: ["auth", "connection", "quota"].includes(listed.failure) ? false : null, detail: inWords(listed) };
    if (isListed(definition, listed)) return { ok: true, detail: `${definition.model} is on offer.${priced}` };
    const ids = listed.map(({ id }) => id);
    const nearest = ids.length > 0 ? ` The nearest is ${closest(definition.model, ids)}.` : "";
    const pull = definition.provider === "ollama" ? ` To fetch it: ollama pull ${definition.model}` : "";
    return { ok: false, detail: `${definition.model} is not on offer.${nearest}${pull}` };
  }

  return {
    providers: () =>
      Promise.all(
        PREFIXES.map((provider) =>
          report(provider).catch((error) => ({ provider, models: [], problem: withoutDemo(error) })),
        ),
      ),
    checkSeat: async (name) => ({
      name,
      ...(await check(name).catch((error) => ({ ok: false, detail: withoutDemo(error) }))),
    }),
  };
}

const SEATS = 3;
const LEADING_MAKERS = ["claude", "gpt", "gemini"].map(inferFamily);

/** Three models, by different makers where there are that many, since one maker's models share their mistakes. */
export function suggestMembers(providers: readonly ProviderReport[]): string[] {
  const leads = (name: string): number => Number(LEADING_MAKERS.includes(inferFamily(name)));
  const names = providers.flatMap(({ models }) => models.toSorted((a, b) => leads(b) - leads(a)));
  const byMaker = Map.groupBy(names, (name) => inferFamily(name) ?? name.split(":")[0]);
  const firsts = byMaker.values().map(([first]) => first as string);
  return [...new Set([...firsts, ...names])].slice(0, SEATS);
}

import { convene } from "../domain/convene.js";
import { listed, refuse } from "../domain/errors.js";
import type { Entry } from "../domain/facts.js";
import { next } from "../domain/next.js";
import { DEFAULT_PROTOCOL, protocolNamed } from "../domain/protocols.js";
import type { Settings } from "../domain/settings.js";
import { barFor } from "../domain/terms.js";
import { type Convened, fold, seatedIds } from "../domain/thread.js";
import { type Data, IDENTIFIER } from "../domain/vocabulary.js";
import { counted } from "../projections/blocks.js";
import { STANDING_ADVISORS } from "./built-in-profiles.js";
import { tokensIn } from "./call.js";
import type { Config } from "./config.js";
import { type Estimate, estimateCouncil, sumOfEstimates } from "./estimate.js";
import { cannotRun } from "./models.js";
import { loadProfiles, type Profiles } from "./profiles.js";
import { CALLER } from "./run.js";
import { type RosterEntry, type Seat, seatingOf } from "./seats.js";
import { knownSecrets, redactDeep, refuseKeyInAction } from "./secrets.js";

/** The models and profiles that are available here. */
export interface Catalog {
  readonly config: Config;
  readonly settings: Settings;
  readonly profiles: Profiles;
}

export const loadCatalog = async (config: Config, settings: Settings): Promise<Catalog> => ({
  config,
  settings,
  profiles: await loadProfiles(config.profiles ?? []),
});

/** A council as it would begin. */
interface Plan {
  readonly thread: Convened;
  readonly members: ReadonlyMap<string, Seat>;
  /** Absent where no call is made for the chair. */
  readonly chair: Seat | undefined;
  /** Of the longest first prompt. */
  promptTokens(): number;
}

/** Has the engine judge a brief, and finds who would answer for each seat. Nothing where no council would sit. */
async function planOf({ config, settings, profiles }: Catalog, data: Data): Promise<Plan | undefined> {
  const { facts, sequel } = convene(data, { settings, seed: 0 });
  if (!sequel.opens) return undefined;
  const entry = (kind: Entry["kind"], own: object): Entry =>
    ({ kind, actor: "engine", facts: { ...own, status: "open", clearance: "pending", opens: sequel.opens } }) as Entry;
  const skips = (sequel.skips ?? []).map((skip) => entry("council_skipped", skip));
  const thread = fold([entry("council_convened", facts), ...skips]) as Convened;
  const seating = seatingOf(config, profiles, facts, data, data.chair);
  if (facts.run && seating.chairName === CALLER)
    refuse(
      "CANNOT_RUN",
      "Nobody is there to chair a council that a server runs. Name a model as its chair.",
      "data.chair",
    );
  const members = new Map<string, Seat>();
  for (const { id } of facts.roster) members.set(id, await seating.member(id));
  const chair = seating.chairName === CALLER ? undefined : await seating.chair([]);
  return {
    thread,
    members,
    chair: members.size === 1 || (data.options && seating.chairName === undefined) ? undefined : chair,
    promptTokens: () => tokensIn(next(thread, [{ data }], sequel.opens?.actors[0])[0]?.prompt ?? ""),
  };
}

export async function estimateBrief(catalog: Catalog, data: Data): Promise<Estimate> {
  const plan = await planOf(catalog, data);
  if (!plan) return sumOfEstimates([]);
  const members = seatedIds(plan.thread).map((id) => (plan.members.get(id) as Seat).model);
  return estimateCouncil(plan.thread, plan.promptTokens(), members, plan.chair?.model);
}

/** Every model takes this much, so a shorter brief is not worth asking a server about. */
const SHORT_BRIEF_TOKENS = 1000;

const ROOM_PER_ANSWER = 1500;
const USUAL_CONTEXT_TOKENS = 64_000;

/**
 * Refuses a brief that some seat cannot read. Resolves to the characters that are left for an earlier conversation,
 * once the smallest context also holds every member's answer and the reply.
 */
async function roomBeside({ members, chair, promptTokens }: Plan, data: Data): Promise<number | undefined> {
  if (data.follows == null && tokensIn(JSON.stringify(data)) < SHORT_BRIEF_TOKENS) return undefined;
  const tokens = promptTokens();
  const models = [...members.values(), ...(chair ? [chair] : [])].map(({ model }) => model);
  const sizes = await Promise.all(models.map((model) => model.contextTokens()));
  const tooSmall = models.flatMap(({ id }, index) => {
    const size = sizes[index] ?? Number.POSITIVE_INFINITY;
    return size < tokens ? `${id} takes ${size.toLocaleString("en")}` : [];
  });
  const free = Math.min(...sizes.map((size) => size ?? tokens + USUAL_CONTEXT_TOKENS)) - tokens;
  if (tooSmall.length === 0) return Math.floor(3 * Math.max(free / 2, free - (members.size + 1) * ROOM_PER_ANSWER));
  const advice = "Give less, or seat a model with a larger context.";
  return refuse(
    "CANNOT_RUN",
    `The question and its files come to about ${counted(tokens, "token")}, and ${listed([...new Set(tooSmall)])}. ${advice}`,
  );
}

/** Seats for names, of which a repeated one is numbered. */
export const numbered = (names: readonly string[]): string[] =>
  names.map((name, place) => {
    const earlier = names.slice(0, place).filter((other) => other === name).length;
    return earlier > 0 ? `${name}#${earlier + 1}` : name;
  });

function withDefaultRoster({ config, profiles, settings }: Catalog, data: Data): Data {
  const { rosterField } = protocolNamed(data.protocol ?? DEFAULT_PROTOCOL);
  if (data[rosterField] != null) return data;
  const required = barFor(data, settings)?.members;
  if (required) return { ...data, [rosterField]: required };
  if (rosterField === "modelBindings") {
    if (!config.members) cannotRun("No members are named. Run council init, or give --members.");
    return { ...data, modelBindings: numbered(config.members ?? []) };
  }
  if (rosterField !== "advisors" || data.available != null) return data;
  const own = [...profiles.keys(), ...Object.keys(config.models ?? {})].filter((name) => IDENTIFIER.test(name));
  return { ...data, available: [...new Set([...own, ...STANDING_ADVISORS])] };
}

/** What the configuration knows of a seat, where the record has a field for it. */
const configuredFields: Readonly<Record<string, (seat: Seat, id: string) => object>> = {
  modelBindings: ({ model }, id) => ({
    model: model.id === id ? undefined : model.id,
    family: model.definition.family,
  }),
  advisors: ({ model, profile }) => ({ context: profile?.defaultContext, resumable: !("command" in model.definition) }),
};

/** A brief that is known to run here, with its roster filled in from the configuration and no key in it. */
export async function completeBrief(catalog: Catalog, given: Data): Promise<Data> {
  const data = { ...withDefaultRoster(catalog, given) };
  const plan = await planOf(catalog, data);
  if (plan) {
    const room = await roomBeside(plan, data);
    if (data.follows != null) data.conversationRoom ??= room;
    const { members, thread } = plan;
    // A roster that the engine picks among those available is written out too, unless that would hide a fallback.
    const picked = data.protocol === "advisor" && data.advisors == null;
    if (picked && !STANDING_ADVISORS.some((id) => members.has(id))) data.advisors = [...members.keys()];
    for (const [field, known] of Object.entries(configuredFields)) {
      if (!Array.isArray(data[field])) continue;
      data[field] = data[field].map((entry: string | RosterEntry) => {
        const stated = typeof entry === "string" ? { id: entry } : entry;
        const seat = members.get(stated?.id);
        if (!seat) return entry;
        // A planner has no say in how a seat that the operator requires is described.
        return { ...known(seat, stated.id), ...(thread.brief.action?.bar?.members ? { id: stated.id } : stated) };
      });
    }
  }
  const secrets = knownSecrets(catalog.config);
  refuseKeyInAction(data.action, secrets);
  return redactDeep(data, secrets.fromText);
}

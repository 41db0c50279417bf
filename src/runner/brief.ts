import { DEFAULT_PROTOCOL, protocolNamed } from "../domain/protocols.js";
import type { Settings } from "../domain/settings.js";
import { type Data, IDENTIFIER } from "../domain/vocabulary.js";
import { STANDING_ADVISORS } from "./built-in-profiles.js";
import type { Config } from "./config.js";
import { cannotRun } from "./models.js";
import { loadProfiles, type Profiles } from "./profiles.js";
import { CALLER } from "./run.js";
import { type RosterEntry, rosterOf, type Seat, seatingOf } from "./seats.js";
import { knownSecrets, redactDeep } from "./secrets.js";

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

/** Has the engine judge a brief, and finds who would answer for each seat. Empty where no council would sit. */
export async function seatsFor({ config, settings, profiles }: Catalog, data: Data): Promise<Map<string, Seat>> {
  const { facts, sequel } = protocolNamed(data.protocol ?? DEFAULT_PROTOCOL).convene(data, settings, false);
  const seats = new Map<string, Seat>();
  if (!sequel.opens) return seats;
  const seating = seatingOf(config, profiles, rosterOf(facts.roster, data), data.chair);
  for (const { id } of facts.roster) seats.set(id, await seating.member(id));
  if (seating.chairName !== CALLER) await seating.chair([]);
  return seats;
}

/** Seats for names, of which a repeated one is numbered. */
export const numbered = (names: readonly string[]): string[] =>
  names.map((name, place) => {
    const earlier = names.slice(0, place).filter((other) => other === name).length;
    return earlier > 0 ? `${name}#${earlier + 1}` : name;
  });

function withDefaultRoster({ config, profiles }: Catalog, data: Data): Data {
  const protocol = data.protocol ?? DEFAULT_PROTOCOL;
  if (protocol === DEFAULT_PROTOCOL && data.modelBindings == null) {
    if (!config.members) cannotRun("No members are named. Give --members, or list members in council.config.json.");
    return { ...data, modelBindings: numbered(config.members ?? []) };
  }
  if (protocol !== "advisor" || data.advisors != null || data.available != null) return data;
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
  const seats = await seatsFor(catalog, data);
  // A roster that the engine picks among those available is written out too, unless that would hide a fallback.
  const picked = data.protocol === "advisor" && data.advisors == null && seats.size > 0;
  if (picked && !STANDING_ADVISORS.some((id) => seats.has(id))) data.advisors = [...seats.keys()];
  for (const [field, known] of Object.entries(configuredFields)) {
    if (!Array.isArray(data[field])) continue;
    data[field] = data[field].map((entry: string | RosterEntry) => {
      const place = typeof entry === "string" ? { id: entry } : entry;
      const seat = seats.get(place?.id);
      return seat ? { ...known(seat, place.id), ...place } : entry;
    });
  }
  return redactDeep(data, knownSecrets(catalog.config).fromText);
}

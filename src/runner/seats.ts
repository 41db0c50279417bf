import { existsSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { listed, refuse } from "../domain/errors.js";
import { ROSTER_FIELDS } from "../domain/protocols.js";
import type { Convened } from "../domain/thread.js";
import type { Data } from "../domain/vocabulary.js";
import { builtInProfile } from "./built-in-profiles.js";
import type { Config, Definition } from "./config.js";
import { cannotRun, definitionOf, type Model, modelId, openModel, PREFIXES } from "./models.js";
import type { Profile, Profiles } from "./profiles.js";
import { CALLER } from "./run.js";

/** A seat as the brief and the engine describe it. */
export interface RosterEntry {
  readonly id: string;
  readonly model?: string | null | undefined;
  readonly lens?: string | null | undefined;
  readonly resumable?: boolean | null | undefined;
}

export interface Seat {
  readonly model: Model;
  readonly profile: Profile | undefined;
  /** An advisor that continues its own conversation in later passes. */
  readonly resumable?: boolean | undefined;
}

/** Who answers for each seat of one thread. A method refuses with `CANNOT_RUN` where no one can. */
export interface Seating {
  /** The chair as it was named, if it was. */
  readonly chairName: string | undefined;
  member(id: string): Promise<Seat>;
  /** Where no chair was named, the model of the first of the `seated` that has one takes the chair. */
  chair(seated: readonly string[]): Promise<Seat>;
}

/** The engine's roster, with what else the brief says of each seat. */
function rosterOf(roster: readonly RosterEntry[], brief: Data): RosterEntry[] {
  const entries = ROSTER_FIELDS.flatMap((field) => (Array.isArray(brief[field]) ? brief[field] : [])) as RosterEntry[];
  return roster.map((seat) => {
    const { model, lens } = entries.find((entry) => entry?.id === seat.id) ?? {};
    return { ...seat, lens, model: seat.model ?? (typeof model === "string" ? model : undefined) };
  });
}

type Named = readonly [name: string, definition: Definition];

export function seatingOf(
  config: Config,
  profiles: Profiles,
  facts: Convened["brief"],
  brief: Data,
  named: unknown,
): Seating {
  const roster = rosterOf(facts.roster, brief);
  if (named != null && typeof named !== "string") cannotRun(`The chair must be a model's name, or ${CALLER}.`);
  const chairName = (named as string | null | undefined) ?? config.chair;
  const opened = new Map<string, Promise<Model>>();

  function unknown(name: string, advice = ""): never {
    const missing = (config.profiles ?? []).filter((folder) => !existsSync(folder));
    const aside = missing.length > 0 ? ` There is no folder ${listed(missing)}.` : "";
    const known = [...Object.keys(config.models ?? {}), ...profiles.keys()];
    return cannotRun(
      `No model or profile is named ${JSON.stringify(name.slice(0, 128))}. Start the name with one of ${PREFIXES.map((prefix) => `${prefix}/`).join(", ")}, or ${known.length > 0 ? `use one of ${listed(known)}` : "add it to the models in council.config.json"}.${aside}${advice}`,
    );
  }

  /** `a#2` is a second seat for `a`. */
  const spellings = (name: string): string[] => [name, name.replace(/#\d+$/, "")];

  function defined(name: string): Named | undefined {
    const key = Object.hasOwn(config.models ?? {}, name) ? name : (spellings(name)[1] as string);
    const definition = definitionOf(config, key);
    return definition && [key, definition];
  }

  function profileOf(id: string): Profile | undefined {
    const profile = spellings(id)
      .map((name) => profiles.get(name))
      .find(Boolean);
    return profile && "fault" in profile ? cannotRun(profile.fault) : profile;
  }

  const isNamed = (model: string, [name, definition]: Named): boolean => modelId(name, definition) === model;

  /** Nothing where the seat has no model of its own. The roster's `model` outranks whatever its id stands for. */
  function ownModel({ id, model }: RosterEntry): Named | undefined {
    const usual = profileOf(id)?.model;
    const byId = defined(usual ?? id);
    if (!model) return byId ?? (usual ? unknown(usual) : undefined);
    if (byId && isNamed(model, byId)) return byId;
    return (
      defined(model) ??
      Object.entries(config.models ?? {}).find((entry) => isNamed(model, entry)) ??
      unknown(model, byId && ` A seat's model decides who answers: leave it out to seat ${id} as it is configured.`)
    );
  }

  function chairsModel(among: readonly RosterEntry[], chair = chairName): Named {
    const names = [chair, config.chair].filter((name): name is string => name !== undefined && name !== CALLER);
    for (const place of [...names.map((id) => ({ id })), ...among, ...(config.members ?? []).map((id) => ({ id }))]) {
      const model = ownModel(place);
      if (model) return model;
      if (names.includes(place.id) && !profileOf(place.id)) unknown(place.id);
    }
    return cannotRun(
      "These seats run on the chair's model, and there is none. Name one with --chair, or as chair in council.config.json.",
    );
  }

  const seat = async ([name, definition]: Named, profile: Profile | undefined): Promise<Seat> => ({
    model: await opened.getOrInsertComputed(name, () => openModel(config, name, definition)),
    profile,
  });

  return {
    chairName,
    async member(id) {
      const place = roster.find((candidate) => candidate.id === id) as RosterEntry;
      const profile = profileOf(id) ?? builtInProfile(config, spellings(id)[1] as string, Boolean(place.lens));
      const model = ownModel(place) ?? (profile ? chairsModel(roster) : unknown(id));
      const required = (facts.action?.bar?.members ?? []).map((id) => ({ id }));
      // Otherwise a planner could put a pliable model in a seat that the operator requires.
      const configured = required.some((seat) => seat.id === id) && (ownModel({ id }) ?? chairsModel(required, CALLER));
      if (configured && (place.lens || !isDeepStrictEqual(configured[1], model[1])))
        refuse(
          "CANNOT_RUN",
          `For this action the operator requires ${id} as it is configured. Give it no model or lens, and no chair that it would run on.`,
        );
      return { ...(await seat(model, profile)), resumable: place.resumable ?? undefined };
    },
    async chair(seated) {
      const seatedFirst = [...roster.filter(({ id }) => seated.includes(id)), ...roster];
      return seat(chairsModel(seatedFirst), chairName === undefined ? undefined : profileOf(chairName));
    },
  };
}

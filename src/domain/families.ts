import { FAMILIES_1 } from "./prompts/names.js";

/**
 * Each family, with the words by which its models' names are known. It may grow: a seat's family is looked up once,
 * and is a fact from then on.
 */
const FAMILIES: Readonly<Record<string, readonly string[]>> = {
  ...FAMILIES_1,
  nemotron: ["nemotron"],
  granite: ["granite"],
  minimax: ["minimax"],
  ernie: ["ernie"],
  smollm: ["smollm"],
};

const byName = (families: typeof FAMILIES): Map<string, string> =>
  new Map(Object.entries(families).flatMap(([family, names]) => names.map((name) => [name, family] as const)));

const familyByName = byName(FAMILIES);
/** A budget's cuts depend on who is kin, so that is told from the list that never changes. */
const kinByName = byName(FAMILIES_1);

/** A model's own name, without its provider's prefix or a seat's `#n`. */
export const bareName = (name: string): string => name.slice(name.lastIndexOf("/") + 1).replace(/#.*/, "");

export function inferFamily(name: string): string | undefined {
  // The provider is left out: `openai/…` is also how people reach other makers' models on compatible servers.
  for (const word of bareName(name)
    .toLowerCase()
    .split(/[^a-z0-9]+/)) {
    const family = familyByName.get(word) ?? familyByName.get(word.replace(/\d.*/, ""));
    if (family) return family;
  }
  return undefined;
}

export interface Named {
  readonly id: string;
  readonly model?: string | undefined;
  readonly family?: string | undefined;
}

/** A roster's facts. A seat that was recorded before keeps the family that was found for it then. */
export const namedSeats = (
  seats: readonly { id: string; model?: string | null | undefined; family?: string | null | undefined }[],
  recorded: readonly Named[] | undefined,
): Named[] =>
  seats.map(({ id, family, ...seat }) => {
    const model = seat.model ?? undefined;
    const before = recorded?.find((earlier) => earlier.id === id && earlier.model === model);
    return {
      id,
      model,
      family: family ?? (before ? before.family : ((model && inferFamily(model)) ?? inferFamily(id))),
    };
  });

/** Equal for two seats of one family, or on one model where the family is not known. */
export function kinOf({ id, model, family }: Named): string {
  const name = (family ?? bareName(model ?? id)).toLowerCase();
  return family ? (kinByName.get(name) ?? name) : name;
}

import { listed, quoted, refuse } from "../../domain/errors.js";
import type { Data } from "../../domain/vocabulary.js";
import { soughtName, soughtTag, tagKeyFor } from "../../projections/names.js";
import { isObject } from "../text-file.js";

/** The rules to replay under. What it leaves out stays as each thread had it. */
export interface WhatIfPolicy {
  readonly adoptAt?: number | undefined;
  readonly escalateBelow?: number | undefined;
  readonly strongShare?: number | undefined;
  readonly earlyStop?: boolean | undefined;
  readonly maxRounds?: number | undefined;
}

export interface StudyOptions {
  /** The tag whose values name the groups. */
  readonly by?: string | undefined;
  /** Only threads that have all of these tags. */
  readonly tags?: Readonly<Record<string, string>> | undefined;
  /** Counts forks too. */
  readonly forks?: boolean | undefined;
  /** Two groups, whose threads are paired by their `item` tag. */
  readonly compare?: readonly [string, string] | undefined;
  readonly policy?: WhatIfPolicy | undefined;
}

/** The group of the threads that lack the tag. No tag's value can be spelled so. */
export const UNTAGGED = "(none)";
export const EVERYTHING = "all";

export function tagOf({ tags }: Data, key: string): string | undefined {
  return tags && Object.hasOwn(tags, key) ? (tags as Record<string, string>)[key] : undefined;
}

/** The group of a thread whose first event has these facts, if the study asks about it. */
export function groupOf({ by, tags = {} }: StudyOptions, facts: Data): string | undefined {
  for (const key in tags) if (tagOf(facts, key) !== tags[key]) return undefined;
  return by === undefined ? EVERYTHING : (tagOf(facts, by) ?? UNTAGGED);
}

const isName = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";

const groupFor = (name: string): string => (name === UNTAGGED ? name : soughtName(name));

/** Loads the schemas only for a what-if, as they would slow every other study's start. */
async function checkedPolicy(policy: unknown): Promise<WhatIfPolicy> {
  const [{ checked }, { briefSchema }, { policySchema }] = await Promise.all([
    import("../../domain/check.js"),
    import("../../domain/cross-model/schemas.js"),
    import("../../domain/policy.js"),
  ]);
  const schema = policySchema.omit({ decisionClasses: true }).extend({ maxRounds: briefSchema.shape.maxRounds });
  const given = Object.entries(checked(schema, policy, "policy", "INVALID_USAGE"));
  return Object.fromEntries(given.filter(([, value]) => value != null));
}

export async function checkedOptions(options: StudyOptions): Promise<StudyOptions> {
  const misuse = (message: string): never => refuse("INVALID_USAGE", message);
  if (!isObject(options as unknown)) misuse("The options of a study are an object, such as {by: 'condition'}.");
  const { by, tags, forks, compare, policy, ...others } = options;
  const strays = Object.keys(others).map(quoted);
  if (strays.length > 0) misuse(`Unknown option ${listed(strays)}. A study takes by, tags, forks, compare and policy.`);
  if (by !== undefined && !isName(by)) misuse("Group by the key of one tag, such as condition.");
  if (tags !== undefined && !(isObject(tags) && Object.entries(tags).flat().every(isName))) {
    misuse("A tag's key and value are each a name, as in arm=council.");
  }
  if (forks !== undefined && typeof forks !== "boolean") misuse("forks is true or false.");
  if (compare !== undefined) {
    const two = Array.isArray(compare) && compare.length === 2 && compare.every(isName);
    if (!two || groupFor(compare[0]) === groupFor(compare[1]))
      misuse("Compare two different groups, such as --compare council,solo.");
    if (by === undefined) misuse("A comparison needs groups. Name the tag that tells them apart with --by.");
  }
  const sought = tags && Object.fromEntries(Object.entries(tags).map(soughtTag));
  if (Object.keys(sought ?? {}).length < Object.keys(tags ?? {}).length)
    misuse("Two of these tags have one key. Give one.");
  return {
    by: by && tagKeyFor(by),
    tags: sought,
    forks,
    compare: compare && [groupFor(compare[0]), groupFor(compare[1])],
    policy: policy === undefined ? undefined : await checkedPolicy(policy),
  };
}

import { z } from "zod";
import { checked } from "../../domain/check.js";
import { briefSchema } from "../../domain/cross-model/schemas.js";
import { refuse } from "../../domain/errors.js";
import { words } from "../../domain/fields.js";
import { type LearnedGate, policySchema } from "../../domain/policy.js";
import type { Data } from "../../domain/vocabulary.js";
import { withGateRead } from "../../handlers/gate-file.js";
import { soughtName, soughtTag, tagKeyFor } from "../../projections/names.js";

/** The rules to replay under. What it leaves out stays as each thread had it. */
export interface WhatIfPolicy {
  readonly adoptAt?: number | undefined;
  readonly escalateBelow?: number | undefined;
  readonly strongShare?: number | undefined;
  readonly earlyStop?: boolean | undefined;
  readonly maxRounds?: number | undefined;
  /** A learned gate, or the path of its file. */
  readonly gate?: LearnedGate | string | undefined;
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

const optionsSchema = z.strictObject({
  by: words.optional(),
  tags: z.record(words, words).optional(),
  forks: z.boolean().optional(),
  compare: z.tuple([words, words], "must name two groups, as in council,solo").optional(),
  policy: policySchema.omit({ decisionClasses: true }).extend({ maxRounds: briefSchema.shape.maxRounds }).optional(),
});

/** The options with their names made into identifiers, and their gate read. */
export async function checkedOptions(asked: StudyOptions): Promise<StudyOptions> {
  const misuse = (message: string): never => refuse("INVALID_USAGE", message);
  const options = asked?.policy ? { ...asked, policy: await withGateRead(asked.policy) } : asked;
  const { by, tags, forks, compare, policy } = checked(optionsSchema, options, "options", "INVALID_USAGE");
  const groups = compare?.map((name) => (name === UNTAGGED ? name : soughtName(name))) as StudyOptions["compare"];
  if (groups && groups[0] === groups[1]) misuse("Compare two different groups, such as --compare council,solo.");
  if (groups && by === undefined) misuse("A comparison needs groups. Name the tag that tells them apart with --by.");
  const sought = tags && Object.fromEntries(Object.entries(tags).map(soughtTag));
  if (Object.keys(sought ?? {}).length < Object.keys(tags ?? {}).length)
    misuse("Two of these tags have one key. Give one.");
  const given = policy && Object.fromEntries(Object.entries(policy).filter(([, value]) => value != null));
  return { by: by && tagKeyFor(by), tags: sought, forks, compare: groups, policy: given };
}

import type { Data } from "../../domain/vocabulary.js";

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

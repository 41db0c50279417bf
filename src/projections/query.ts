import type { Filter } from "./filters.js";
import { soughtName, soughtTag } from "./names.js";
import { soughtTerms } from "./search-terms.js";

/** A filter as a store takes it. A thread fits if it meets every part. */
export interface Query {
  readonly threadId?: string | undefined;
  /** Exact, and opaque to a store. Every filter that asks for equality is a label. */
  readonly labels: readonly string[];
  /** Terms as `termsOf` cuts them, in lower case. One that ends in `*` stands for any that begins so. */
  readonly words: readonly string[];
  /** Bounds on `convenedAt`, both included, as `Date.toISOString` writes them. */
  readonly since?: string | undefined;
  readonly until?: string | undefined;
  /** Has a `ruleBy`, and it is this or earlier. */
  readonly ruleBy?: string | undefined;
}

export const label = (name: string, value: string | boolean): string => `${name} ${value}`;

export const labelsOf = (values: Readonly<Record<string, string | boolean | null | undefined>>): string[] =>
  Object.entries(values).flatMap(([name, value]) => (value == null ? [] : label(name, value)));

export const tagLabel = ([key, value]: readonly [string, string]): string => label("tag", `${key} ${value}`);

/** Takes a checked filter. Its names may be spelled as they were before an import made identifiers of them. */
export function queryOf({ threadId, since, until, ruleBy, search = "", tags = {}, ...equal }: Filter): Query {
  const { member, runId } = equal;
  const labels = labelsOf({ ...equal, member: member && soughtName(member), runId: runId && soughtName(runId) });
  labels.push(...Object.entries(tags).map((tag) => tagLabel(soughtTag(tag))));
  const words = soughtTerms(search);
  // A search for nothing but punctuation finds nothing.
  if (words.length === 0 && search.trim() !== "") labels.push(label("none", true));
  return { threadId, labels, words, since, until, ruleBy };
}

import { soughtName, soughtTag } from "../../projections/names.js";
import type { Filter } from "./list.js";

// Filters are terms of the search index too, so that any mix of filters and words is one walk along sorted lists.

/** In hex, to keep case and punctuation. No text can forge one, since `wordsIn` never lets a "§" through. */
const term = (name: string, value: string): string => `§${Buffer.from(`${name} ${value}`).toString("hex")}`;

const tagTerm = ([key, value]: readonly [string, string]): string => term("tag", `${key} ${value}`);

export const memberTerm = (name: string): string => term("member", name);

/** The terms that a thread has if, and only if, it fits the filter, apart from its dates and words. */
export function filterTerms({ status, gate, member, tags, runId, riskTier, awaiting }: Filter): string[] {
  const terms = Object.entries(tags ?? {}).map(tagTerm);
  for (const [name, value] of Object.entries({ status, gate, member, runId, riskTier, awaiting }))
    if (value !== undefined) terms.push(term(name, String(value)));
  return terms;
}

/** The terms of a filter whose names may be spelled as they were before an import made identifiers of them. */
export function askedTerms({ tags, member, runId, ...rest }: Filter): string[] {
  const names = { member: member && soughtName(member), runId: runId && soughtName(runId) };
  return [...Object.entries(tags ?? {}).map((tag) => tagTerm(soughtTag(tag))), ...filterTerms({ ...rest, ...names })];
}

/** A full-text query for all these terms. Each is quoted, so none can be read as an operator. */
export const allOf = (terms: readonly string[]): string =>
  terms.map((word) => (word.endsWith("*") ? `"${word.slice(0, -1)}"*` : `"${word}"`)).join(" ");

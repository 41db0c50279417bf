import type { Filter } from "./list.js";

// Filters are terms of the search index too, so that any mix of filters and words is one walk along sorted lists.

/** In hex, to keep case and punctuation. No text can forge one, since `wordsIn` never lets a "§" through. */
const term = (name: string, value: string): string => `§${Buffer.from(`${name} ${value}`).toString("hex")}`;

export const memberTerm = (name: string): string => term("member", name);

/** The terms that a thread has if, and only if, it fits the filter, apart from its dates and words. */
export function filterTerms({ status, gate, member, tags, runId, riskTier, awaiting }: Filter): string[] {
  const terms = Object.entries(tags ?? {}).map(([key, value]) => term("tag", `${key} ${value}`));
  for (const [name, value] of Object.entries({ status, gate, member, runId, riskTier, awaiting }))
    if (value !== undefined) terms.push(term(name, String(value)));
  return terms;
}

/** A full-text query for all these terms. Each is quoted, so none can be read as an operator. */
export const allOf = (terms: readonly string[]): string =>
  terms.map((word) => (word.endsWith("*") ? `"${word.slice(0, -1)}"*` : `"${word}"`)).join(" ");

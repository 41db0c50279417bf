import type { CrossModel } from "../../domain/cross-model/schemas.js";
import type { Facts } from "../../domain/facts.js";
import { entryOf } from "./sums.js";

// A table's thread may list only the options that occur in it. So its own count cannot show that its question had two,
// and scoring by that count would pick threads by how much they agreed. The whole of its file has to show it.

/** For each imported file, how many of its threads have one option, more than two, and several members. */
export type Sources = Map<string, Record<"oneOption" | "manyOptions" | "councils", number>>;

export const sourceOf = ({ origin }: Pick<Facts, "origin">): string | undefined =>
  origin?.kind === "import" ? origin.source : undefined;

export function addSource(sources: Sources, first: Facts): void {
  const source = sourceOf(first);
  if (source === undefined || first.protocol !== "cross-model") return;
  const { options, roster } = first as Facts & CrossModel["brief"];
  const sums = entryOf(sources, source, () => ({ oneOption: 0, manyOptions: 0, councils: 0 }));
  if (options === 1) sums.oneOption++;
  if (options > 2) sums.manyOptions++;
  if (roster.length > 1) sums.councils++;
}

export function isTwoWay(sources: Sources, source: string): boolean {
  const sums = sources.get(source);
  // One answer and the truth are never more than two, so they prove nothing.
  return sums?.manyOptions === 0 && (sums.oneOption === 0 || sums.councils > 0);
}

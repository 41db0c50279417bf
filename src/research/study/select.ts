import type { Facts } from "../../domain/facts.js";
import { groupOf, type StudyOptions, tagOf } from "./question.js";
import { addSource } from "./sources.js";
import { isCompared, type Totals } from "./totals.js";

export interface Place {
  readonly group: string;
  /** Its `item` tag, if its group is compared. */
  readonly item: string | undefined;
}

/** Where a thread whose first event has these facts is counted, if at all. */
export function placeOf(options: StudyOptions, facts: Facts, { leftOut, sources }: Totals): Place | undefined {
  addSource(sources, facts);
  const group = groupOf(options, facts);
  if (group === undefined) return undefined;
  if (facts.origin?.kind === "fork" && !options.forks) {
    leftOut.forks++;
    return undefined;
  }
  return { group, item: isCompared(options, group) ? tagOf(facts, "item") : undefined };
}

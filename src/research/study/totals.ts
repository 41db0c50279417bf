import type { Council as AdvisorCouncil } from "../../domain/advisor/claims.js";
import { refuse } from "../../domain/errors.js";
import type { Council as SpecialistCouncil } from "../../domain/specialist/items.js";
import type { Thread } from "../../domain/thread.js";
import type { GateAction } from "../../domain/vocabulary.js";
import { addCouncil, type CouncilSums, noCouncils } from "./council-sums.js";
import type { Grading } from "./grading.js";
import type { Observation } from "./observation.js";
import type { StudyOptions } from "./question.js";
import type { SpecialistSums } from "./reviews.js";
import { type AdvisorSums, addAdvisors, addSpecialists, noAdvisors, noSpecialists } from "./reviews.js";
import type { Sources } from "./sources.js";
import { addCost, addGrade, type Cost, entryOf, noPairs, type Pairs, type Score } from "./sums.js";

export const MAX_GROUPS = 5000;

export interface GateChange {
  threadId: string;
  from: GateAction;
  to: GateAction;
}

export interface WhatIfSums {
  /** The threads that could be replayed, as they took place. */
  recorded: CouncilSums;
  /** The replayed final vote against the recorded one. */
  accuracy: Pairs;
  changedGate: GateChange[];
  undetermined: string[];
}

export const noWhatIf = (): WhatIfSums => ({
  recorded: noCouncils(),
  accuracy: noPairs(),
  changedGate: [],
  undetermined: [],
});

export type ItemSums = Score & Cost;

export interface GroupSums {
  councils: CouncilSums;
  advisor?: AdvisorSums;
  specialist?: SpecialistSums;
  whatIf?: WhatIfSums;
  /** Resolved threads by their `item` tag, in the groups that are compared. */
  items: Map<string, ItemSums>;
}

/** What has been counted of one share of the log, or of all of it. */
export interface Totals {
  groups: Map<string, GroupSums>;
  sources: Sources;
  leftOut: Record<"open" | "skipped" | "forks", number>;
}

export const noTotals = (): Totals => ({
  groups: new Map(),
  sources: new Map(),
  leftOut: { open: 0, skipped: 0, forks: 0 },
});

export function checkGroupCount({ groups }: Totals): void {
  if (groups.size <= MAX_GROUPS) return;
  refuse("TOO_LARGE", `That tag has over ${MAX_GROUPS} values. Group by another, or narrow the study with --tag.`);
}

export function groupNamed(totals: Totals, name: string): GroupSums {
  const group = entryOf(totals.groups, name, () => ({ councils: noCouncils(), items: new Map() }));
  checkGroupCount(totals);
  return group;
}

/** Counts a closed thread of a protocol that has no vote. */
export function addReview(group: GroupSums, thread: Thread, tokensElsewhere: number): void {
  if (thread.brief?.protocol === "advisor") {
    group.advisor ??= noAdvisors();
    addAdvisors(group.advisor, thread as AdvisorCouncil, tokensElsewhere);
  } else if (thread.brief?.protocol === "specialist") {
    group.specialist ??= noSpecialists();
    addSpecialists(group.specialist, thread as SpecialistCouncil, tokensElsewhere);
  }
}

export const isCompared = ({ compare }: StudyOptions, group: string): boolean => compare?.includes(group) ?? false;

export function addGraded(group: GroupSums, item: string | undefined, council: Observation, grading: Grading): void {
  addCouncil(group.councils, council, grading);
  const grade = grading.final(council);
  if (item === undefined || grade === undefined) return;
  const sums = entryOf(group.items, item, () => ({ graded: 0, right: 0, tokens: 0, unknownTurns: 0 }));
  addGrade(sums, grade);
  addCost(sums, council);
}

import type { Council as AdvisorCouncil } from "../../domain/advisor/claims.js";
import { appliedIds, itemsOf, type Council as SpecialistCouncil, wasRejected } from "../../domain/specialist/items.js";
import { gateOf, type Thread } from "../../domain/thread.js";
import { type GateAction, gateActions } from "../../domain/vocabulary.js";
import { costOf, costOfTurns } from "./observation.js";
import { type Rate, rateOf } from "./statistics.js";
import { addCost, bump, byName, type Cost, entryOf } from "./sums.js";

// Advisor and specialist councils have no vote. What is counted is what became of each objection.

interface Closed extends Cost {
  threads: number;
  gate: Record<GateAction, number>;
}

const zeros = <Key extends string>(keys: readonly Key[]): Record<Key, number> =>
  Object.fromEntries(keys.map((key) => [key, 0])) as Record<Key, number>;

const noneClosed = (): Closed => ({ threads: 0, gate: zeros(gateActions), tokens: 0, unknownTurns: 0 });

function addClosed(sums: Closed, thread: Thread, tokensElsewhere: number): void {
  sums.threads++;
  sums.gate[gateOf(thread)?.action as GateAction]++;
  addCost(sums, costOf(thread, tokensElsewhere));
}

export const dispositions = ["accept", "reject", "refine", "owner-decision"] as const;
type Dispositions = Record<(typeof dispositions)[number], number>;

interface AdvisorCounts extends Cost {
  reports: number;
  dispositions: Dispositions;
  changedRecommendation: number;
}

export interface AdvisorSums extends Closed {
  /** Threads by the number of passes in which an advisor spoke. */
  passes: Map<string, number>;
  converged: number;
  degraded: number;
  ownerDecisions: number;
  dispositions: Dispositions;
  advisors: Map<string, AdvisorCounts>;
}

export const noAdvisors = (): AdvisorSums => ({
  ...noneClosed(),
  passes: new Map(),
  converged: 0,
  degraded: 0,
  ownerDecisions: 0,
  dispositions: zeros(dispositions),
  advisors: new Map(),
});

export function addAdvisors(sums: AdvisorSums, thread: AdvisorCouncil, tokensElsewhere: number): void {
  const memo = thread.syntheses.at(-1)?.facts.memo;
  addClosed(sums, thread, tokensElsewhere);
  bump(sums.passes, String(thread.critiques.at(-1)?.facts.round ?? 1));
  if (memo?.converged) sums.converged++;
  if (memo?.degraded) sums.degraded++;
  sums.ownerDecisions += memo?.ownerDecisions ?? 0;
  for (const turn of [...thread.proposals, ...thread.critiques]) {
    const advisor = entryOf(sums.advisors, turn.actor, () => ({
      reports: 0,
      dispositions: zeros(dispositions),
      changedRecommendation: 0,
      tokens: 0,
      unknownTurns: 0,
    }));
    addCost(advisor, costOfTurns([turn]));
    if (!("responses" in turn.facts)) {
      advisor.reports++;
      continue;
    }
    if (turn.facts.changed) advisor.changedRecommendation++;
    for (const { disposition } of turn.facts.responses) {
      advisor.dispositions[disposition]++;
      sums.dispositions[disposition]++;
    }
  }
}

export type AdvisorFigures = Omit<AdvisorSums, "converged"> & { converged: Rate };

export const advisorFigures = (sums: AdvisorSums): AdvisorFigures => ({
  ...sums,
  passes: byName(sums.passes, (threads) => threads),
  converged: rateOf(sums.converged, sums.threads, ""),
  advisors: byName(sums.advisors, (counts) => counts),
});

/** `unanswered` items came before no fold-back, or were set aside. */
type Fates = Record<"raised" | "applied" | "deferred" | "unanswered", number>;

interface SpecialistCounts extends Cost {
  reviews: number;
  verdicts: Record<"pass" | "needs-work" | "fail", number>;
  fixes: Fates;
  suggestions: Fates;
}

export interface SpecialistSums extends Closed {
  rounds: Map<string, number>;
  specialists: Map<string, SpecialistCounts>;
}

export const noSpecialists = (): SpecialistSums => ({ ...noneClosed(), rounds: new Map(), specialists: new Map() });

const noFates = (): Fates => ({ raised: 0, applied: 0, deferred: 0, unanswered: 0 });

export function addSpecialists(sums: SpecialistSums, thread: SpecialistCouncil, tokensElsewhere: number): void {
  addClosed(sums, thread, tokensElsewhere);
  bump(sums.rounds, String(thread.proposals.at(-1)?.facts.round ?? 1));
  const applied = new Set(appliedIds(thread));
  const countsOf = (id: string): SpecialistCounts =>
    entryOf(sums.specialists, id, () => ({
      reviews: 0,
      verdicts: { pass: 0, "needs-work": 0, fail: 0 },
      fixes: noFates(),
      suggestions: noFates(),
      tokens: 0,
      unknownTurns: 0,
    }));
  for (const turn of [...thread.proposals, ...thread.critiques]) addCost(countsOf(turn.actor), costOfTurns([turn]));
  for (const review of thread.proposals) {
    const counts = countsOf(review.actor);
    const foldedBack = thread.syntheses.some(({ seq, facts }) => seq > review.seq && facts.foldBack);
    counts.reviews++;
    counts.verdicts[review.facts.verdict]++;
    for (const { id, kind } of [...itemsOf(review, "fix"), ...itemsOf(review, "suggestion")]) {
      const fates = kind === "fix" ? counts.fixes : counts.suggestions;
      const weighed = foldedBack && (kind === "fix" || !wasRejected(thread, review));
      fates.raised++;
      fates[applied.has(id) ? "applied" : weighed ? "deferred" : "unanswered"]++;
    }
  }
}

export type SpecialistFigures = Omit<SpecialistSums, "specialists"> & {
  specialists: Map<string, SpecialistCounts & { fixesApplied: Rate }>;
};

export const specialistFigures = (sums: SpecialistSums): SpecialistFigures => ({
  ...sums,
  rounds: byName(sums.rounds, (threads) => threads),
  specialists: byName(sums.specialists, (counts) => ({
    ...counts,
    fixesApplied: rateOf(counts.fixes.applied, counts.fixes.raised, "It asked for no fix."),
  })),
});

import type { Council as AdvisorCouncil } from "../../domain/advisor/claims.js";
import { appliedIds, itemsOf, type Council as SpecialistCouncil, wasRejected } from "../../domain/specialist/items.js";
import { type GateAction, gateActions } from "../../domain/vocabulary.js";
import { type Cost, type CostFigures, costOf, totalCost } from "./cost.js";
import type { Case } from "./protocols.js";
import { byName, type Rate, type Row, rateOf, sum } from "./statistics.js";

// Sign-offs, and the councils that have no vote. Of these a study counts what became of each objection.

const countsOf = <Key extends string>(keys: readonly Key[], values: readonly unknown[]): Record<Key, number> =>
  Object.fromEntries(keys.map((key) => [key, sum(values, (value) => value === key)])) as Record<Key, number>;

export interface SignOffFigures {
  /** Of the threads that held one, those in which it did not carry. */
  refused: Rate;
  /** Of the members' sign-offs, those that objected to the text or the action. */
  objections: Rate;
}

export function signOffFigures(cases: readonly Case[]): SignOffFigures | undefined {
  const refused = rateOf(cases, ({ signOff }) => signOff && !signOff.carried);
  const given = cases.flatMap(({ unit, signOff }) => signOff?.objections.map((objects) => ({ unit, objects })) ?? []);
  return refused.of > 0
    ? { refused, objections: rateOf(given, ({ objects }) => objects, "No member signed.") }
    : undefined;
}

interface Closed extends CostFigures {
  signOff: SignOffFigures | undefined;
  threads: number;
  gate: Record<GateAction, number>;
}

const closedFigures = (cases: readonly Case[]): Closed => ({
  threads: cases.length,
  signOff: signOffFigures(cases),
  gate: countsOf(
    gateActions,
    cases.map(({ gate }) => gate),
  ),
  ...totalCost(cases),
});

/** One member's turn, without its text. */
interface Turn extends Cost {
  readonly actor: string;
}

const turnsIn = <T extends Turn>(cases: readonly Case<{ turns: T[] }>[]): (T & Row)[] =>
  cases.flatMap(({ unit, detail }) => detail.turns.map((turn) => ({ ...turn, unit })));

const lengthsOf = (cases: readonly Case<{ rounds: number }>[]): Map<string, number> =>
  byName(
    cases,
    ({ detail }) => String(detail.rounds),
    ({ length }) => length,
  );

export const dispositions = ["accept", "reject", "refine", "owner-decision"] as const;
type Disposition = (typeof dispositions)[number];

interface Advice {
  readonly rounds: number;
  readonly memo: AdvisorCouncil["syntheses"][number]["facts"]["memo"];
  /** A report has no `responses`. */
  readonly turns: (Turn & { changed?: boolean; responses?: Disposition[] })[];
}

export const observeAdvisors = (thread: AdvisorCouncil): Advice => ({
  rounds: thread.critiques.at(-1)?.facts.round ?? 1,
  memo: thread.syntheses.at(-1)?.facts.memo,
  turns: [...thread.proposals, ...thread.critiques].map((turn) => ({
    actor: turn.actor,
    ...costOf([turn]),
    ...("responses" in turn.facts && {
      changed: turn.facts.changed,
      responses: turn.facts.responses.map(({ disposition }) => disposition),
    }),
  })),
});

export interface AdvisorFigures extends Closed {
  /** Threads by the number of passes in which an advisor spoke. */
  passes: Map<string, number>;
  converged: Rate;
  degraded: number;
  ownerDecisions: number;
  dispositions: Record<Disposition, number>;
  advisors: Map<
    string,
    CostFigures & { reports: number; dispositions: Record<Disposition, number>; changedRecommendation: number }
  >;
}

export function advisorFigures(cases: readonly Case<Advice>[]): AdvisorFigures {
  const responsesIn = (turns: Advice["turns"]): Disposition[] => turns.flatMap(({ responses = [] }) => responses);
  const turns = turnsIn(cases);
  return {
    ...closedFigures(cases),
    passes: lengthsOf(cases),
    converged: rateOf(cases, ({ detail }) => detail.memo?.converged ?? false),
    degraded: sum(cases, ({ detail }) => detail.memo?.degraded),
    ownerDecisions: sum(cases, ({ detail }) => detail.memo?.ownerDecisions),
    dispositions: countsOf(dispositions, responsesIn(turns)),
    advisors: byName(
      turns,
      ({ actor }) => actor,
      (own) => ({
        reports: sum(own, ({ responses }) => !responses),
        dispositions: countsOf(dispositions, responsesIn(own)),
        changedRecommendation: sum(own, ({ changed }) => changed),
        ...totalCost(own),
      }),
    ),
  };
}

const verdicts = ["pass", "needs-work", "fail"] as const;
/** An item is `unanswered` if no fold-back weighed it. */
const fates = ["applied", "deferred", "unanswered"] as const;
type Fate = (typeof fates)[number];

interface Review {
  readonly rounds: number;
  /** A turn of cooperation has no `verdict`. */
  readonly turns: (Turn & { verdict?: (typeof verdicts)[number]; fixes?: Fate[]; suggestions?: Fate[] })[];
}

export function observeSpecialists(thread: SpecialistCouncil): Review {
  const applied = new Set(appliedIds(thread));
  const reviews = thread.proposals.map((review) => {
    const foldedBack = thread.syntheses.some(({ seq, facts }) => seq > review.seq && facts.foldBack);
    const fatesOf = (kind: "fix" | "suggestion", weighed: boolean): Fate[] =>
      itemsOf(review, kind).map(({ id }) => (applied.has(id) ? "applied" : weighed ? "deferred" : "unanswered"));
    return {
      actor: review.actor,
      ...costOf([review]),
      verdict: review.facts.verdict,
      fixes: fatesOf("fix", foldedBack),
      suggestions: fatesOf("suggestion", foldedBack && !wasRejected(thread, review)),
    };
  });
  const others = thread.critiques.map((turn) => ({ actor: turn.actor, ...costOf([turn]) }));
  return { rounds: thread.proposals.at(-1)?.facts.round ?? 1, turns: [...reviews, ...others] };
}

interface Specialist extends CostFigures, Record<"fixes" | "suggestions", Record<Fate | "raised", number>> {
  reviews: number;
  verdicts: Record<(typeof verdicts)[number], number>;
  fixesApplied: Rate;
}

export interface SpecialistFigures extends Closed {
  rounds: Map<string, number>;
  specialists: Map<string, Specialist>;
}

function specialistOf(own: readonly (Review["turns"][number] & Row)[]): Specialist {
  const tally = (items: readonly Fate[]): Specialist["fixes"] => ({ raised: items.length, ...countsOf(fates, items) });
  const given = own.flatMap(({ verdict }) => verdict ?? []);
  const fixes = own.flatMap(({ unit, fixes = [] }) => fixes.map((fate) => ({ unit, fate })));
  return {
    reviews: given.length,
    verdicts: countsOf(verdicts, given),
    fixes: tally(fixes.map(({ fate }) => fate)),
    suggestions: tally(own.flatMap(({ suggestions = [] }) => suggestions)),
    ...totalCost(own),
    fixesApplied: rateOf(fixes, ({ fate }) => fate === "applied", "It asked for no fix."),
  };
}

export const specialistFigures = (cases: readonly Case<Review>[]): SpecialistFigures => ({
  ...closedFigures(cases),
  rounds: lengthsOf(cases),
  specialists: byName(turnsIn(cases), ({ actor }) => actor, specialistOf),
});

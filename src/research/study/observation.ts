import type { CrossModel } from "../../domain/cross-model/schemas.js";
import { type Council, hasMajority, type Turn } from "../../domain/cross-model/standing.js";
import type { Tokens } from "../../domain/facts.js";
import type { Thread } from "../../domain/thread.js";
import { ENGINE, type GateAction } from "../../domain/vocabulary.js";
import type { SameAnswers } from "./same-answers.js";
import { sourceOf } from "./sources.js";
import type { Cost } from "./sums.js";

/** A position, or `null` for an abstention or for no vote. */
export type Answer = number | null;

export interface Seat extends Cost {
  readonly model: string;
  /** `undefined` if it had not spoken by then. */
  readonly first: Answer | undefined;
  readonly last: Answer | undefined;
  readonly firstConfidence: number | null;
  readonly lastConfidence: number | null;
  readonly critiqued: boolean;
  readonly lost: boolean;
}

/** All that a study needs of a closed cross-model thread besides its outcome, which may come much later. */
export interface Observation extends Cost {
  readonly options: number;
  /** The file that it was imported from. */
  readonly source: string | undefined;
  readonly same: SameAnswers;
  readonly seats: readonly Seat[];
  /** For each round, its vote and the tokens spent on the rounds after it. */
  readonly rounds: readonly { readonly vote: Answer; readonly tokensLater: number }[];
  readonly deliberated: boolean;
  readonly convergence: CrossModel["synthesis"]["convergence"];
  /** The confidence in the final vote, if there is one. */
  readonly confidence: number | null;
  readonly gate: GateAction;
}

export const tokenSum = (tokens: Tokens | undefined): number =>
  (tokens?.input ?? 0) + (tokens?.output ?? 0) + (tokens?.thinking ?? 0);

interface Spending {
  readonly tokens: Tokens | undefined;
  readonly facts: object;
}

/** An importer's filler for a turn that its source lacks is no turn. */
const wasSaid = ({ facts }: Spending): boolean => !("supplied" in facts && facts.supplied);

const spentOn = (marks: readonly Spending[]): number => marks.reduce((sum, { tokens }) => sum + tokenSum(tokens), 0);

const isUncounted = ({ tokens }: Spending): boolean =>
  (tokens?.input ?? tokens?.output ?? tokens?.thinking) === undefined;

export const costOfTurns = (turns: readonly Spending[]): Cost => ({
  tokens: spentOn(turns),
  unknownTurns: turns.filter((turn) => isUncounted(turn) && wasSaid(turn)).length,
});

/** What the members, the chair and failed attempts cost. `elsewhere` are the tokens of the thread's other events. */
export function costOf({ proposals, critiques, syntheses, skips }: Thread, elsewhere: number): Cost {
  const { tokens, unknownTurns } = costOfTurns([...proposals, ...critiques]);
  return { tokens: tokens + spentOn(syntheses) + spentOn(skips) + elsewhere, unknownTurns };
}

/** The answer that more than half hold. Unlike a council's majority, one member alone has a vote: it is a baseline. */
function voteOf(answers: readonly (Answer | undefined)[]): Answer {
  const given = answers.filter((answer) => answer !== undefined);
  return given.find((answer) => given.filter((other) => other === answer).length * 2 > given.length) ?? null;
}

/** The engine finds no majority in one member and gives it no confidence, so a baseline's is the member's own. */
function soleConfidence(seats: readonly Seat[]): number | null {
  const [only, ...others] = seats.filter(({ last }) => last !== undefined);
  return only && only.last !== null && others.length === 0 ? only.lastConfidence : null;
}

function modelOf({ origin }: Council, { id, model }: CrossModel["brief"]["roster"][number], first?: Turn): string {
  // A fork's roster may name another model than the one whose turns it copied.
  const named = origin?.kind === "fork" ? (first?.tokens?.model ?? model) : (model ?? first?.tokens?.model);
  return named ?? id.replace(/#\d+$/, "");
}

export function observe(thread: Council, same: SameAnswers, tokensElsewhere: number): Observation {
  const turns: Turn[] = [...thread.proposals, ...thread.critiques].filter(wasSaid);
  const bySeat = thread.brief.roster.map(({ id }) => turns.filter(({ actor }) => actor === id));
  const answerIn = (turn: Turn | undefined): Answer | undefined => {
    const position = turn?.facts.position;
    return position == null ? position : (same[position] ?? position);
  };

  const seats = thread.brief.roster.map((seat, place): Seat => {
    const own = bySeat[place] as Turn[];
    const [first, last] = [own[0]?.facts.round === 1 ? own[0] : undefined, own.at(-1)];
    const skip = thread.skips.find(({ facts }) => facts.member === seat.id);
    const { tokens, unknownTurns } = costOfTurns(own);
    return {
      model: modelOf(thread, seat, own[0]),
      first: answerIn(first),
      last: answerIn(last),
      firstConfidence: first?.facts.confidence ?? null,
      lastConfidence: last?.facts.confidence ?? null,
      critiqued: last !== first,
      lost: skip !== undefined && skip.actor !== ENGINE,
      tokens: tokens + tokenSum(skip?.tokens),
      unknownTurns,
    };
  });

  const rounds: Observation["rounds"][number][] = [];
  const lastRound = turns.at(-1)?.facts.round ?? 1;
  for (let round = 1; round <= lastRound; round++) {
    const later = ({ facts }: { facts: { round: number } }): boolean => facts.round > round && round < lastRound;
    rounds.push({
      vote: voteOf(bySeat.map((own) => answerIn(own.findLast((turn) => !later(turn))))),
      tokensLater: spentOn(thread.critiques.filter(later)) + spentOn(thread.syntheses.filter(later)),
    });
  }

  const { convergence, confidence, gate } = (thread.syntheses.at(-1) as Council["syntheses"][number]).facts;
  const { tokens, unknownTurns } = costOf(thread, tokensElsewhere);
  return {
    options: thread.brief.options,
    source: sourceOf(thread),
    same,
    seats,
    rounds,
    deliberated: lastRound > 1,
    convergence,
    confidence: hasMajority(convergence) || convergence === "unknown" ? confidence : soleConfidence(seats),
    gate: gate?.action as GateAction,
    tokens,
    unknownTurns,
  };
}

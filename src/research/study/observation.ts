import { modelName, optionName, seatFeatures, verdictOf } from "../../domain/cross-model/learned-gate.js";
import type { CrossModel } from "../../domain/cross-model/schemas.js";
import { type Council, hasMajority, standings, type Turn, turnsOf } from "../../domain/cross-model/standing.js";
import { policyInForce } from "../../domain/policy.js";
import { ENGINE } from "../../domain/vocabulary.js";
import { type Cost, costOf, wasSaid } from "./cost.js";

/** A position, or `null` for an abstention or for no vote. */
export type Answer = number | null;

/** `undefined` where no outcome says. */
export type Grade = boolean | undefined;

export interface Seat extends Cost {
  /** Its thread's unit. It is filled in with the grades. */
  unit: string;
  readonly id: string;
  readonly model: string;
  /** `undefined` if it had not spoken by then. */
  readonly first: Answer | undefined;
  readonly last: Answer | undefined;
  readonly firstConfidence: number | null;
  readonly lastConfidence: number | null;
  /** What its first answer cost, if that is known. */
  readonly firstTokens: number | null;
  readonly firstUsd: number | null;
  /** Whether it ended with the majority of round 1, if that outvoted it and it gave a critique. */
  readonly gaveWay: boolean | undefined;
  readonly lost: boolean;
  firstRight: Grade;
  lastRight: Grade;
}

export interface Round {
  readonly vote: Answer;
  /** The tokens spent on the rounds after this one. */
  readonly tokensLater: number;
  right: Grade;
}

/** What a learned gate weighs. */
export interface Evidence {
  readonly models: readonly string[];
  readonly freeText: boolean;
  readonly seats: readonly (readonly number[])[];
  /** The option that was decided on. */
  readonly option: string | undefined;
  erased: boolean;
}

/** What a study keeps of a closed cross-model thread. The grades are filled in once its latest outcome is known. */
export interface Vote {
  readonly options: number;
  /** For each position, the one that stands for all wordings of that answer. A missing position stands for itself. */
  readonly same: readonly number[] | undefined;
  readonly seats: readonly Seat[];
  readonly rounds: readonly Round[];
  readonly convergence: CrossModel["synthesis"]["convergence"];
  /** The confidence in the final vote, if there is one. */
  readonly confidence: number | null;
  readonly decisive: boolean;
  /** Nothing but a threshold or a learned gate stands between it and going ahead. */
  readonly eligible: boolean;
  readonly passesByDefault: boolean;
  readonly learned: (NonNullable<ReturnType<typeof verdictOf>> & { readonly learnedAt: string }) | undefined;
  evidence: Evidence | undefined;
  /** When its latest outcome was recorded. */
  resolvedAt: string | undefined;
  /** The outcome is free text that no member gave. */
  unmatched: boolean;
  right: Grade;
}

export const DEFAULT_FLOOR = policyInForce(undefined, undefined).escalateBelow;

const THRESHOLD_REASONS = ["unknown-confidence", "low-confidence", "members-unsure", "uncalibrated", "low-estimate"];

const closingOf = ({ closing }: Council): Council["syntheses"][number]["facts"] =>
  (closing as Council["syntheses"][number]).facts;

export function evidenceOf(thread: Council, options: readonly string[] | undefined): Evidence {
  const closing = closingOf(thread);
  const option = options?.[closing.position ?? -1];
  const models = thread.brief.roster.map(modelName);
  const seats = seatFeatures(thread, closing);
  return { models, freeText: thread.brief.options === 0, seats, option: option && optionName(option), erased: false };
}

/** Two wordings are one answer if a member reworded without changing its mind, or the chair declared them a majority. */
function sameAnswers(thread: Council): Vote["same"] {
  if (thread.brief.options > 0) return undefined;
  const turns = [...thread.proposals, ...thread.critiques];
  let same = Array.from({ length: Math.max(-1, ...turns.map(({ facts }) => facts.position ?? -1)) + 1 }, (_, at) => at);
  const join = (a: number | null | undefined, b: number | null | undefined): void => {
    if (a == null || b == null) return;
    const [kept, dropped] = [same[a] as number, same[b]];
    same = same.map((answer) => (answer === dropped ? kept : answer));
  };

  for (const { actor, facts } of thread.critiques) {
    // Adopting an answer that was given earlier is a change of mind, whatever the member calls it.
    const isNew = !turns.some((turn) => turn.facts.round < facts.round && turn.facts.position === facts.position);
    if (facts.changed || !isNew) continue;
    join(turnsOf(thread, actor).findLast((turn) => turn.facts.round < facts.round)?.facts.position, facts.position);
  }

  const chairs = thread.syntheses.at(-1)?.facts;
  if (chairs?.source === "declared" && hasMajority(chairs.convergence)) {
    // The chair's word does not join a member that refused to sign.
    const outside = [...chairs.dissenters, ...closingOf(thread).dissenters];
    const majority = standings(thread).filter(({ actor }) => !outside.includes(actor));
    for (const { facts } of majority) join(majority[0]?.facts.position, facts.position);
  }
  return same;
}

/** The answer that more than half hold. Unlike in a council's majority, one member alone has a vote, as a baseline. */
export function voteOf(answers: readonly (Answer | undefined)[]): Answer {
  const given = answers.filter((answer) => answer !== undefined);
  return given.find((answer) => given.filter((other) => other === answer).length * 2 > given.length) ?? null;
}

/** The engine gives a one-member thread no confidence, so the member's own is used. */
function soleConfidence(seats: readonly Seat[]): number | null {
  const [only, ...others] = seats.filter(({ last }) => last !== undefined);
  return only && only.last !== null && others.length === 0 ? only.lastConfidence : null;
}

function modelOf({ origin }: Council, { id, model }: CrossModel["brief"]["roster"][number], first?: Turn): string {
  // A fork's roster may name another model than the one whose turns it copied.
  const named = origin?.kind === "fork" ? (first?.tokens?.model ?? model) : (model ?? first?.tokens?.model);
  return named ?? id.replace(/#\d+$/, "");
}

export function observe(thread: Council, same = sameAnswers(thread)): Vote {
  const turns: Turn[] = [...thread.proposals, ...thread.critiques].filter(wasSaid);
  const bySeat = thread.brief.roster.map(({ id }) => turns.filter(({ actor }) => actor === id));
  const answerIn = (turn: Turn | undefined): Answer | undefined => {
    const position = turn?.facts.position;
    return position == null ? position : (same?.[position] ?? position);
  };

  const lastRound = turns.at(-1)?.facts.round ?? 1;
  const rounds = Array.from({ length: lastRound }, (_, place): Round => {
    const later = ({ facts }: { facts: { round: number } }): boolean =>
      facts.round > place + 1 && place + 1 < lastRound;
    return {
      vote: voteOf(bySeat.map((own) => answerIn(own.findLast((turn) => !later(turn))))),
      tokensLater: costOf([], [...thread.critiques, ...thread.syntheses, ...thread.signOffs].filter(later)).tokens,
      right: undefined,
    };
  });

  const firstVote = rounds[0]?.vote ?? null;
  const seats = thread.brief.roster.map((seat, place): Seat => {
    const own = bySeat[place] as Turn[];
    const [first, last] = [own[0]?.facts.round === 1 ? own[0] : undefined, own.at(-1)];
    const skips = thread.skips.filter(({ facts }) => facts.member === seat.id);
    const { tokens, unknownTurns, usd, unpriced } = costOf(
      [...own, ...thread.signOffs.filter(({ actor }) => actor === seat.id)],
      skips,
    );
    const opening = costOf(first ? [first] : [], first ? [] : skips);
    const isOutvoted = firstVote !== null && (answerIn(first) ?? firstVote) !== firstVote;
    return {
      unit: "",
      id: seat.id,
      model: modelOf(thread, seat, own[0]),
      first: answerIn(first),
      last: answerIn(last),
      firstConfidence: first?.facts.confidence ?? null,
      lastConfidence: last?.facts.confidence ?? null,
      firstTokens: opening.unknownTurns > 0 ? null : opening.tokens,
      firstUsd: opening.unpriced ? null : (opening.usd ?? 0),
      gaveWay: isOutvoted && last !== first ? answerIn(last) === firstVote : undefined,
      lost: skips.some(({ actor }) => actor !== ENGINE),
      tokens,
      unknownTurns,
      usd,
      unpriced,
      firstRight: undefined,
      lastRight: undefined,
    };
  });

  const { convergence, confidence, membersConfidence, hasDecision, gate } = closingOf(thread);
  const eligible = gate?.action !== "escalate" || gate.reasons.every((reason) => THRESHOLD_REASONS.includes(reason));
  const verdict = verdictOf(thread);
  return {
    options: thread.brief.options,
    same,
    seats,
    rounds,
    convergence,
    confidence: hasMajority(convergence) || convergence === "unknown" ? confidence : soleConfidence(seats),
    decisive: hasDecision === true,
    eligible,
    passesByDefault: eligible && Math.min(confidence ?? 0, membersConfidence ?? 1) >= DEFAULT_FLOOR,
    learned: verdict ? { ...verdict, learnedAt: thread.brief.policy.gate?.learnedAt as string } : undefined,
    evidence: undefined,
    resolvedAt: undefined,
    unmatched: false,
    right: undefined,
  };
}

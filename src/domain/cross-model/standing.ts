import type { Step, TurnFacts } from "../facts.js";
import { type Convened, type Mark, roundWasSkipped, said, seatedIds, type Transcript } from "../thread.js";
import type { Brief, Convergence, Critique, CrossModel, Proposal, Synthesis } from "./schemas.js";

export type Council = Convened<CrossModel>;
export type Turn = Mark<TurnFacts & CrossModel["proposal"] & Partial<CrossModel["critique"]>>;

export const turnsOf = (thread: Council, member: string): Turn[] =>
  [...thread.proposals, ...thread.critiques].filter((turn) => turn.actor === member);

/** Each member's latest turn up to a round, in roster order. A skipped member's still stands. */
export function standings(thread: Council, upToRound = Number.POSITIVE_INFINITY): Turn[] {
  const turns: Turn[] = [];
  for (const { id } of thread.brief.roster) {
    const fits = (turn: Turn): boolean => turn.actor === id && turn.facts.round <= upToRound;
    const turn = thread.critiques.findLast(fits) ?? thread.proposals.find(fits);
    if (turn) turns.push(turn);
  }
  return turns;
}

export interface Tally {
  readonly convergence: Exclude<Convergence, "unknown">;
  /** The position that more than half hold, if any. */
  readonly position: number | null;
}

export function tally(turns: readonly Turn[]): Tally {
  const holders = new Map<number, number>();
  for (const { facts } of turns) {
    if (facts.position !== null) holders.set(facts.position, (holders.get(facts.position) ?? 0) + 1);
  }
  for (const [position, size] of holders) {
    if (turns.length >= 2 && size * 2 > turns.length) {
      return { convergence: size === turns.length ? "unanimous" : "majority", position };
    }
  }
  return { convergence: holders.size === 2 ? "split" : "no-consensus", position: null };
}

/** Whether the engine can tell agreement by counting. Differing free text needs the chair's judgement. */
export const isCountable = (thread: Council, turns: readonly Turn[]): boolean =>
  thread.brief.options > 0 || turns.every(({ facts }) => facts.position === turns[0]?.facts.position);

export const hasMajority = (convergence: Convergence): boolean =>
  convergence === "unanimous" || convergence === "majority";

/** A transcript that never assessed agreement still has the decision that its chair wrote. */
export const isDecisive = (convergence: Convergence): boolean => hasMajority(convergence) || convergence === "unknown";

const roundCap = (thread: Council): number =>
  thread.skips.find(({ facts }) => facts.scope === "cap")?.facts.maxRounds ?? thread.brief.maxRounds;

export const roundsRemain = (thread: Council, { round }: Step): boolean =>
  round < roundCap(thread) && !roundWasSkipped(thread);

/** Two, except in an imported baseline of one member, which may revise its own answer. */
export const fewestToDebate = (thread: Council): number => Math.min(2, thread.brief.roster.length);

/** Whether the chair's turn in this step could open another round. */
export const mayDebateOn = (thread: Council, step: Step): boolean =>
  roundsRemain(thread, step) && seatedIds(thread).length >= fewestToDebate(thread);

/** A turn's answer, spelled as its option is. */
export function answerOf(thread: Council, transcript: Transcript, { seq, facts }: Turn): string | null {
  if (facts.position === null) return null;
  if (thread.brief.options > 0) return said<Brief>(transcript, 0).options?.[facts.position] ?? null;
  const data = said<Proposal & Critique>(transcript, seq);
  return (facts.round === 1 ? data.answer : data.revisedAnswer) ?? null;
}

/** What one of the chair's turns decided. The chair never breaks a tie, and cannot respell an option. */
export function decisionOf(
  thread: Council,
  transcript: Transcript,
  { seq, facts }: Council["syntheses"][number],
): string | null {
  if (!isDecisive(facts.convergence)) return null;
  const holder =
    facts.position === null
      ? undefined
      : standings(thread, facts.round).find((turn) => turn.facts.position === facts.position);
  const counted = holder ? answerOf(thread, transcript, holder) : null;
  const { decision } = said<Synthesis>(transcript, seq);
  return thread.brief.options > 0 || facts.verbatim || !decision?.trim() ? counted : decision;
}

/** The latest turn that gave a rationale for the answer that the member held at this one. */
export function rationaleTurn(thread: Council, transcript: Transcript, turn: Turn): Turn | undefined {
  for (const earlier of turnsOf(thread, turn.actor).reverse()) {
    if (earlier.seq > turn.seq) continue;
    if (/\S/.test(said<Proposal>(transcript, earlier.seq).rationale ?? "")) return earlier;
    if (earlier.facts.changed) break;
  }
  return undefined;
}

export const rationaleOf = (thread: Council, transcript: Transcript, turn: Turn): string | null =>
  said<Proposal>(transcript, rationaleTurn(thread, transcript, turn)?.seq).rationale ?? null;

export const dissentOf = (transcript: Transcript, { seq, facts }: Turn): string | null =>
  facts.dissents ? (said<Critique>(transcript, seq).residualDissent ?? null) : null;

/** The member's proposal, whose assumptions and risks stand at this turn unless its answer has changed since. */
export function standingProposal(thread: Council, turn: Turn): Turn | undefined {
  const turns = turnsOf(thread, turn.actor).filter(({ seq }) => seq <= turn.seq);
  return turns.some(({ facts }) => facts.changed) ? undefined : turns[0];
}

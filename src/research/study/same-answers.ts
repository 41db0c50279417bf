import { type Council, hasMajority, standings, turnsOf } from "../../domain/cross-model/standing.js";

/** For each position, the one that stands for all wordings of that answer. A position that it lacks stands for itself. */
export type SameAnswers = readonly number[];

const AS_WORDED: SameAnswers = [];

/**
 * Free text can say one thing in many ways. Two wordings count as one answer where the thread itself says so: a member
 * reworded without changing its mind, or the chair declared them a majority.
 */
export function sameAnswers(thread: Council): SameAnswers {
  if (thread.brief.options > 0) return AS_WORDED;
  const turns = [...thread.proposals, ...thread.critiques];
  let same = Array.from({ length: Math.max(-1, ...turns.map(({ facts }) => facts.position ?? -1)) + 1 }, (_, at) => at);
  const join = (a: number | null | undefined, b: number | null | undefined): void => {
    if (a == null || b == null) return;
    const [kept, dropped] = [same[a] as number, same[b]];
    same = same.map((answer) => (answer === dropped ? kept : answer));
  };

  for (const { actor, facts } of thread.critiques) {
    // Taking over words that were already on the table is a move, whatever the member calls it.
    const isNew = !turns.some((turn) => turn.facts.round < facts.round && turn.facts.position === facts.position);
    if (facts.changed || !isNew) continue;
    join(turnsOf(thread, actor).findLast((turn) => turn.facts.round < facts.round)?.facts.position, facts.position);
  }

  const closing = thread.syntheses.at(-1)?.facts;
  if (closing?.source === "declared" && hasMajority(closing.convergence)) {
    const majority = standings(thread).filter(({ actor }) => !closing.dissenters.includes(actor));
    for (const { facts } of majority) join(majority[0]?.facts.position, facts.position);
  }
  return same;
}

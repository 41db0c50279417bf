import type { OutcomeFacts } from "../../domain/facts.js";
import type { Answer, Grade, Vote } from "./observation.js";

export const finalRight = ({ detail }: { detail: Vote }): Grade => detail.right;
export const finalVote = ({ rounds }: Vote): Answer => rounds.at(-1)?.vote ?? null;

/** What an outcome says of each position, if it says anything of any. An import may list too few options. */
function graderOf(recorded: Vote, outcome: OutcomeFacts, imported: boolean): ((position: number) => Grade) | undefined {
  const { position, alike = [], members } = outcome;
  const verdict = outcome.correct ?? outcome.decided;
  const vote = recorded.convergence === "unknown" ? null : finalVote(recorded);
  const truths = [position ?? [], alike].flat().map((truth) => recorded.same?.[truth] ?? truth);
  if (truths.length > 0) {
    const wordsDecide = recorded.options === 0 && verdict !== undefined;
    return (answer) => (answer === vote && wordsDecide ? verdict : truths.includes(answer));
  }
  if (verdict === undefined) return members ? () => undefined : () => false;
  if (vote === null) return recorded.decisive && !members ? undefined : () => undefined;
  // That one answer was wrong shows which was right only if there is just one other.
  const oneOther = recorded.options === 2 && !imported;
  return (answer) => (answer === vote ? verdict : verdict ? false : oneOther || undefined);
}

/**
 * Fills in a vote's grades. An abstention, and no vote, are never right. `recorded` is the thread as it took place,
 * since `correct` speaks of that decision and not of a what-if's.
 */
export function grade(vote: Vote, recorded: Vote, outcome: OutcomeFacts, imported: boolean): void {
  const grader = graderOf(recorded, outcome, imported);
  const members = new Map(Object.entries(outcome.members ?? {}));
  /** A member's grade holds for whoever gave that answer, unless another who gave it was graded otherwise. */
  function byMembers(answer: number): Grade {
    const grades = recorded.seats.flatMap(({ id, last }) => (last === answer ? (members.get(id) ?? []) : []));
    return grades.every((right) => right === grades[0]) ? grades[0] : undefined;
  }
  const of = (answer: Answer | undefined): Grade =>
    answer === undefined || !grader
      ? undefined
      : answer !== null && ((members.size > 0 ? byMembers(answer) : undefined) ?? grader(answer));
  vote.seats.forEach((seat, place) => {
    const graded = (answer: Answer | undefined): Grade =>
      (answer != null && answer === recorded.seats[place]?.last ? members.get(seat.id) : undefined) ?? of(answer);
    [seat.firstRight, seat.lastRight] = [graded(seat.first), graded(seat.last)];
  });
  for (const round of vote.rounds) round.right = of(round.vote);

  // In free text the chair words the decision, so that is graded where the outcome speaks of it.
  const sameDecision =
    vote.options === 0 && vote.decisive && recorded.decisive && finalVote(vote) === finalVote(recorded);
  vote.right = (sameDecision ? (outcome.correct ?? outcome.decided) : undefined) ?? of(finalVote(vote));
  vote.unmatched = [outcome.position, outcome.alike, outcome.decided, outcome.correct, outcome.members].every(
    (said) => said === undefined,
  );
}

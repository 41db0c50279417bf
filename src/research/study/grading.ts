import type { OutcomeFacts } from "../../domain/facts.js";
import type { Answer, Grade, Vote } from "./observation.js";

export const finalVote = ({ rounds }: Vote): Answer => rounds.at(-1)?.vote ?? null;

/** What an outcome says of each position. An imported thread may list fewer options than its question had. */
function graderOf(recorded: Vote, { position, correct }: OutcomeFacts, imported: boolean): (position: number) => Grade {
  if (position !== undefined) return (answer) => answer === (recorded.same?.[position] ?? position);
  if (correct === undefined) return () => false;
  const vote = finalVote(recorded);
  if (vote === null || recorded.convergence === "unknown") return () => undefined;
  // That one answer was wrong shows which was right only if there is just one other.
  const oneOther = recorded.options === 2 && !imported;
  return (answer) => (answer === vote ? correct : correct ? false : oneOther || undefined);
}

/**
 * Fills in a vote's grades. An abstention, and no vote, are never right. `recorded` is the thread as it took place,
 * since `correct` speaks of that decision and not of a what-if's.
 */
export function grade(vote: Vote, recorded: Vote, outcome: OutcomeFacts, imported: boolean): void {
  const grader = graderOf(recorded, outcome, imported);
  // Where the chair decided without assessing agreement, `correct` grades its decision and no member's answer.
  const chairOnly =
    recorded.convergence === "unknown" && outcome.position === undefined && outcome.correct !== undefined;
  const of = (answer: Answer | undefined): Grade =>
    answer === undefined || chairOnly ? undefined : answer !== null && grader(answer);
  for (const seat of vote.seats) [seat.firstRight, seat.lastRight] = [of(seat.first), of(seat.last)];
  for (const round of vote.rounds) round.right = of(round.vote);
  vote.right = chairOnly && vote.convergence === "unknown" ? outcome.correct : of(finalVote(vote));
  vote.resolved = true;
  vote.unmatched = outcome.position === undefined && outcome.correct === undefined;
}

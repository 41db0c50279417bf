import type { OutcomeFacts } from "../../domain/facts.js";
import type { Answer, Observation } from "./observation.js";
import type { Grade } from "./sums.js";

/** What an outcome says of a thread's answers. An abstention, and no vote, are never right. */
export interface Grading {
  readonly of: (answer: Answer | undefined) => Grade;
  /** The grade of a council's final vote. */
  readonly final: (council: Observation) => Grade;
  /** The outcome is free text that no member gave. */
  readonly unmatched: boolean;
}

export const finalVote = ({ rounds }: Observation): Answer => rounds.at(-1)?.vote ?? null;

function grading(ofPosition: (position: number) => Grade, unmatched = false): Grading {
  const of: Grading["of"] = (answer) => (answer === undefined ? undefined : answer !== null && ofPosition(answer));
  return { of, final: (council) => of(finalVote(council)), unmatched };
}

export const UNRESOLVED: Grading = { of: () => undefined, final: () => undefined, unmatched: false };

/** `recorded` is the thread as it took place, since `correct` speaks of that decision and not of a what-if's. */
export function gradingOf(recorded: Observation, outcome: OutcomeFacts | undefined): Grading {
  if (!outcome) return UNRESOLVED;
  const { position, correct } = outcome;
  if (position !== undefined) return grading((answer) => answer === (recorded.same[position] ?? position));
  if (correct === undefined) return grading(() => false, true);

  // The chair decided without assessing agreement, so the outcome grades its decision and no member's answer.
  if (recorded.convergence === "unknown") {
    return { ...UNRESOLVED, final: ({ convergence }) => (convergence === "unknown" ? correct : undefined) };
  }
  const vote = finalVote(recorded);
  if (vote === null) return grading(() => undefined);
  // That one answer was wrong shows which was right only if there is just one other. An import may list too few.
  const oneOther = recorded.options === 2 && recorded.source === undefined;
  return grading((answer) => (answer === vote ? correct : correct ? false : oneOther || undefined));
}

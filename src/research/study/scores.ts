import type { Grading } from "./grading.js";
import type { Answer, Observation } from "./observation.js";
import { isTwoWay, type Sources } from "./sources.js";
import { type PairedT, pairedT } from "./statistics.js";
import { addPair, entryOf, merged, noPairs, type Pairs } from "./sums.js";
import { type Maybe, Unknown } from "./unknown.js";

// Log loss and Brier score of the members' median probability, on questions with two options.

interface Losses {
  logLoss: Pairs;
  brier: Pairs;
  withoutConfidence: number;
}

/** By the file that the threads were imported from, if any. */
export type ScoreSums = Map<string | undefined, Losses>;

const noLosses = (): Losses => ({ logLoss: noPairs(), brier: noPairs(), withoutConfidence: 0 });

/** The median probability that the members gave to what came true. */
function belief(held: readonly (readonly [Answer | undefined, number | null])[], grading: Grading): number | undefined {
  const probabilities: number[] = [];
  for (const [answer, confidence] of held) {
    if (answer === undefined) continue;
    if (answer === null) probabilities.push(0.5);
    else if (confidence === null) return undefined;
    else probabilities.push(grading.of(answer) ? confidence : 1 - confidence);
  }
  probabilities.sort((a, b) => a - b);
  const middle = (probabilities.length - 1) / 2;
  const [low, high] = [probabilities[Math.floor(middle)], probabilities[Math.ceil(middle)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

const logLoss = (probability: number): number => -Math.log(Math.min(0.999, Math.max(0.001, probability)));

export function addScores(sums: ScoreSums, { options, source, seats }: Observation, grading: Grading): void {
  if (!(options === 2 || (source !== undefined && options === 1)) || grading.of(0) === undefined) return;
  const losses = entryOf(sums, source, noLosses);
  const first = belief(
    seats.map((seat) => [seat.first, seat.firstConfidence]),
    grading,
  );
  const final = belief(
    seats.map((seat) => [seat.last, seat.lastConfidence]),
    grading,
  );
  if (first === undefined || final === undefined) {
    losses.withoutConfidence++;
    return;
  }
  addPair(losses.logLoss, logLoss(first), logLoss(final));
  addPair(losses.brier, (1 - first) ** 2, (1 - final) ** 2);
}

/** `difference` and `t` are positive where deliberation helped. */
export interface Loss extends PairedT {
  threads: number;
  first: number;
  final: number;
}

export function scoresOf(sums: ScoreSums, sources: Sources): Record<"logLoss" | "brier", Maybe<Loss>> {
  const twoWay = [...sums].filter(([source]) => source === undefined || isTwoWay(sources, source));
  const losses = twoWay.reduce((sum, [, part]) => merged(sum, part), noLosses());
  const none = new Unknown(
    losses.withoutConfidence > 0
      ? "Every resolved two-option thread has an answer without a confidence."
      : twoWay.length < sums.size
        ? "The imported file does not show that its questions have two options. If some do, import those with --options."
        : "No resolved thread asks a question with two options.",
  );
  const loss = (scores: Pairs): Maybe<Loss> => {
    const { pairs, first, second } = scores;
    return pairs === 0 ? none : { threads: pairs, first: first / pairs, final: second / pairs, ...pairedT(scores) };
  };
  return { logLoss: loss(losses.logLoss), brier: loss(losses.brier) };
}

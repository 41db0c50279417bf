import { median } from "../../domain/support.js";
import type { Collection } from "./collect.js";
import { bestModel, firstMean } from "./members.js";
import type { Answer, Grade, Seat } from "./observation.js";
import type { Voted } from "./protocols.js";
import { type PairedT, pairedT, pairsOf, sum } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

// Log loss and Brier score of the members' median probability, on questions with two options.

/**
 * An imported thread may list only the options that occur in it, so scoring by its own count would pick threads by how
 * much they agreed. Its whole file must show that there are two. One answer and the truth show nothing.
 */
const isTwoWay = ({ source }: Voted, signs: Collection["sources"]): boolean =>
  source === undefined ||
  (!signs.has(`many-options ${source}`) && (!signs.has(`one-option ${source}`) || signs.has(`councils ${source}`)));

/** The probability that an answer gave to what came true. */
function belief(answer: Answer | undefined, confidence: number | null, right: Grade): number | undefined {
  if (answer === null) return 0.5;
  return confidence === null || right === undefined ? undefined : right ? confidence : 1 - confidence;
}

const firstBelief = (seat: Seat): number | undefined => belief(seat.first, seat.firstConfidence, seat.firstRight);
const lastBelief = (seat: Seat): number | undefined => belief(seat.last, seat.lastConfidence, seat.lastRight);

const medianOf = (values: readonly (number | undefined)[]): number | undefined =>
  values.length === 0 || values.includes(undefined) ? undefined : median(values as number[]);

/** `difference` and `t` are positive where deliberation helped. */
export interface Loss extends PairedT {
  threads: number;
  first: number;
  final: number;
  /** The model whose first answers scored best. `difference` and `t` are positive where the council's end beat it. */
  best: (PairedT & { model: string; threads: number; alone: number; council: number }) | undefined;
}

export function scoresOf(
  cases: readonly Voted[],
  sources: Collection["sources"],
): Record<"logLoss" | "brier", Maybe<Loss>> {
  const fewOptions = cases.filter(
    ({ source, detail: { options, right } }) => right !== undefined && (options === 2 || (options === 1 && source)),
  );
  const twoWay = fewOptions.filter((found) => isTwoWay(found, sources));
  const scored = twoWay.flatMap(({ unit, detail: vote }) => {
    if (vote.seats.some(({ last, lastRight }) => last != null && lastRight === undefined)) return [];
    const first = medianOf(vote.seats.filter((seat) => seat.first !== undefined).map(firstBelief));
    const final = medianOf(vote.seats.filter((seat) => seat.last !== undefined).map(lastBelief));
    return first === undefined || final === undefined ? [] : [{ unit, detail: vote, first, final }];
  });
  type Scored = (typeof scored)[number];
  const none = new Unknown(
    twoWay.length > 0
      ? "Every resolved two-option thread has an answer without a confidence."
      : fewOptions.length > 0
        ? "The imported file does not show that its questions have two options. If some do, import those with --options."
        : "No resolved thread asks a question with two options.",
  );
  function lossBy(loss: (probability: number) => number): Maybe<Loss> {
    if (scored.length === 0) return none;
    const [before, after] = [(row: Scored) => loss(row.first), (row: Scored) => loss(row.final)];
    const pairs = pairsOf(scored, before, after);
    const [first, final] = [pairs.first / pairs.size, pairs.second / pairs.size];
    const lossOf = (seat: Seat): number => loss(firstBelief(seat) as number);
    const model = bestModel(scored, (seat) => -lossOf(seat));
    const own = (found: Scored): number | undefined => firstMean(found, lossOf, model);
    const versus = pairsOf(scored, own, after);
    const [alone, council] = [versus.first / versus.size, versus.second / versus.size];
    const threads = sum(scored, (found) => own(found) !== undefined);
    const best = model === undefined ? model : { model, threads, alone, council, ...pairedT(versus) };
    return { threads: scored.length, first, final, ...pairedT(pairs), best };
  }
  return {
    logLoss: lossBy((probability) => -Math.log(Math.min(0.999, Math.max(0.001, probability)))),
    brier: lossBy((probability) => (1 - probability) ** 2),
  };
}

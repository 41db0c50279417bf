import { addConfidence, type Calibration, calibrationOf, type Levels } from "./calibration.js";
import type { Grading } from "./grading.js";
import type { Observation, Seat } from "./observation.js";
import { type Contrast, contrast, type Rate, rateOf, tidy, wilson } from "./statistics.js";
import type { Pairs, Score } from "./sums.js";
import { addCost, addGrade, addPair, byName, type Cost, entryOf, noPairs, noScore } from "./sums.js";
import { type Maybe, Unknown } from "./unknown.js";

interface ModelSums extends Cost {
  seats: number;
  /** Threads with an outcome in which it spoke, however many seats it had. */
  resolved: number;
  lostSeats: number;
  abstained: number;
  alone: Score;
  final: Score;
  levels: Levels;
  outvoted: number;
  /** Graded by whether the answer given up was right. */
  gaveWay: Score & { seats: number };
  /** The final vote against this model's first answer, or the mean of its copies'. */
  versusCouncil: Pairs;
}

export interface MemberSums {
  models: Map<string, ModelSums>;
  meanVersusCouncil: Pairs;
}

export const noMembers = (): MemberSums => ({ models: new Map(), meanVersusCouncil: noPairs() });

const noModel = (): ModelSums => ({
  seats: 0,
  resolved: 0,
  lostSeats: 0,
  abstained: 0,
  alone: noScore(),
  final: noScore(),
  levels: new Map(),
  outvoted: 0,
  gaveWay: { seats: 0, ...noScore() },
  versusCouncil: noPairs(),
  tokens: 0,
  unknownTurns: 0,
});

/** The share of these seats that were right alone. It is unknown if any of their answers cannot be graded. */
function shareRight(seats: readonly Seat[], grading: Grading): number | undefined {
  const grades = seats.filter(({ first }) => first !== undefined).map(({ first }) => grading.of(first));
  return grades.length === 0 || grades.includes(undefined) ? undefined : grades.filter(Boolean).length / grades.length;
}

export function addMembers(sums: MemberSums, council: Observation, grading: Grading): void {
  const { seats, rounds } = council;
  const [vote, final] = [rounds[0]?.vote ?? null, grading.final(council)];
  addPair(sums.meanVersusCouncil, final, shareRight(seats, grading));
  for (const seat of seats) {
    const model = entryOf(sums.models, seat.model, noModel);
    const alone = grading.of(seat.first);
    model.seats++;
    if (seat.lost) model.lostSeats++;
    addCost(model, seat);
    addGrade(model.alone, alone);
    addGrade(model.final, grading.of(seat.last));
    const copies = seats.filter((other) => other.model === seat.model);
    if (copies[0] === seat) {
      addPair(model.versusCouncil, final, shareRight(copies, grading));
      if (copies.some(({ last }) => grading.of(last) !== undefined)) model.resolved++;
    }

    if (seat.first === null) model.abstained++;
    if (seat.first == null) continue;
    addConfidence(model.levels, seat.firstConfidence, alone);
    if (!seat.critiqued || vote === null || seat.first === vote) continue;
    model.outvoted++;
    if (seat.last !== vote) continue;
    model.gaveWay.seats++;
    addGrade(model.gaveWay, alone);
  }
}

export interface Member extends Cost {
  seats: number;
  lostSeats: number;
  abstained: number;
  alone: Maybe<Rate>;
  final: Maybe<Rate>;
  calibration: Maybe<Calibration>;
  gaveWay: Rate;
  gaveWayWrongly: Maybe<Rate>;
}

const UNGRADED = new Unknown("No outcome grades this model's answers.");

/** Copies of a model on one thread tend to agree, so the interval rests on the threads and not on the answers. */
function accuracy({ right, graded }: Score, threads: number): Maybe<Rate> {
  if (graded === 0) return UNGRADED;
  const ci = threads > 0 && threads < graded ? wilson((right / graded) * threads, threads) : wilson(right, graded);
  return { count: right, of: graded, rate: right / graded, ci };
}

export const membersOf = ({ models }: MemberSums): Map<string, Member> =>
  byName(
    models,
    ({ seats, resolved, lostSeats, abstained, alone, final, levels, outvoted, gaveWay, tokens, unknownTurns }) => ({
      seats,
      lostSeats,
      abstained,
      alone: accuracy(alone, resolved),
      final: accuracy(final, resolved),
      calibration: calibrationOf(levels),
      gaveWay: rateOf(gaveWay.seats, outvoted, "It was never outvoted before a critique."),
      gaveWayWrongly:
        alone.graded === 0 || (gaveWay.seats > 0 && gaveWay.graded === 0)
          ? UNGRADED
          : rateOf(gaveWay.right, gaveWay.graded, "It never gave way."),
      tokens,
      unknownTurns,
    }),
  );

export interface Baseline {
  accuracy: Rate;
  /** How many of the same threads the final vote got right. */
  councilRight: number;
  /** The final vote against the baseline. */
  test: Contrast;
}

export interface Baselines {
  bestMember: number;
  meanMember: number;
  best: Baseline & { model: string };
  mean: Baseline;
}

const baseline = (pairs: Pairs): Baseline => ({
  accuracy: rateOf(tidy(pairs.second), pairs.pairs, ""),
  councilRight: pairs.first,
  test: contrast(pairs),
});

export function baselinesOf({ models, meanVersusCouncil }: MemberSums): Maybe<Baselines> {
  if (meanVersusCouncil.pairs === 0) return new Unknown("No outcome grades all of a thread's first answers.");
  const all = [...byName(models, ({ versusCouncil }) => versusCouncil)];
  const most = all.reduce((size, [, { pairs }]) => Math.max(size, pairs), 0);
  const rate = ({ second, pairs }: Pairs): number => tidy(second) / pairs;
  // A model that sat on a few lucky threads is not the best.
  const [model, pairs] = all
    .filter(([, sums]) => sums.pairs * 2 >= most)
    .sort(([, a], [, b]) => rate(b) - rate(a) || b.pairs - a.pairs)[0] as [string, Pairs];
  const [best, mean] = [{ model, ...baseline(pairs) }, baseline(meanVersusCouncil)];
  return { bestMember: best.accuracy.count, meanMember: mean.accuracy.count, best, mean };
}

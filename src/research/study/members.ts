import { byText } from "../order.js";
import { type Calibration, calibrationOf } from "./calibration.js";
import { type CostFigures, totalCost } from "./cost.js";
import { finalRight } from "./grading.js";
import type { Grade, Seat } from "./observation.js";
import type { Voted } from "./protocols.js";
import { byName, type Contrast, contrast, type Rate, rateOf, sum, tidy } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

export interface Member extends CostFigures {
  seats: number;
  lostSeats: number;
  abstained: number;
  alone: Maybe<Rate>;
  final: Maybe<Rate>;
  calibration: Maybe<Calibration>;
  gaveWay: Rate;
  gaveWayWrongly: Maybe<Rate>;
}

const firstRight = (seat: Seat): Grade => seat.firstRight;

const UNGRADED = new Unknown("No outcome grades this model's answers.");

function memberOf(seats: readonly Seat[]): Member {
  const [alone, final] = [rateOf(seats, firstRight), rateOf(seats, (seat) => seat.lastRight)];
  const gaveWay = rateOf(seats, (seat) => seat.gaveWay, "It was never outvoted before a critique.");
  const wrongly = rateOf(seats, (seat) => (seat.gaveWay ? seat.firstRight : undefined), "It never gave way.");
  const confidence = (seat: Seat): number | null => (seat.first == null ? null : seat.firstConfidence);
  return {
    seats: seats.length,
    lostSeats: sum(seats, (seat) => seat.lost),
    abstained: sum(seats, (seat) => seat.first === null),
    alone: alone.of > 0 ? alone : UNGRADED,
    final: final.of > 0 ? final : UNGRADED,
    calibration: calibrationOf({ rows: seats, confidence, right: firstRight }),
    gaveWay,
    gaveWayWrongly: alone.of === 0 || (wrongly.of === 0 && gaveWay.count > 0) ? UNGRADED : wrongly,
    ...totalCost(seats),
  };
}

export const membersOf = (seats: readonly Seat[]): Map<string, Member> => byName(seats, ({ model }) => model, memberOf);

type SeatMeasure = (seat: Seat) => number | boolean | undefined;
type Total = { model: string; total: number; threads: number };
type Held = Pick<Voted, "detail">;

/** The mean of a measure over the first answers of a model's seats, or of all seats. One unknown makes it unknown. */
export function firstMean({ detail }: Held, measure: SeatMeasure, model?: string): number | undefined {
  let total = 0;
  let size = 0;
  for (const seat of detail.seats) {
    if (seat.first === undefined || (model !== undefined && seat.model !== model)) continue;
    total += Number(measure(seat));
    size++;
  }
  return Number.isNaN(total / size) ? undefined : total / size;
}

/** The model whose first answers have the highest mean of a measure. Its copies on one thread count as their mean. */
export function bestModel(cases: readonly Held[], measure: SeatMeasure): string | undefined {
  const sums = new Map<string, Total>();
  for (const found of cases) {
    found.detail.seats.forEach(({ model }, place, seats) => {
      const value =
        seats.findIndex((seat) => seat.model === model) === place ? firstMean(found, measure, model) : undefined;
      if (value === undefined) return;
      const own = sums.getOrInsert(model, { model, total: 0, threads: 0 });
      own.total += value;
      own.threads++;
    });
  }
  const most = sums.values().reduce((size, { threads }) => Math.max(size, threads), 0);
  // A model that sat on a few lucky threads is not the best.
  const busy = [...sums.values()].filter(({ threads }) => threads * 2 >= most);
  const lead = (a: Total, b: Total): number => tidy(a.total) / a.threads - tidy(b.total) / b.threads;
  return busy.sort((a, b) => lead(b, a) || b.threads - a.threads || byText(a.model, b.model))[0]?.model;
}

interface Baseline {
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

function baselineOf(cases: readonly Voted[], model?: string): Baseline {
  const alone = (found: Voted): number | undefined => firstMean(found, firstRight, model);
  return {
    accuracy: rateOf(cases, alone),
    councilRight: sum(cases, (found) => found.detail.right && alone(found) !== undefined),
    test: contrast(cases, finalRight, alone),
  };
}

export function baselinesOf(cases: readonly Voted[]): Maybe<Baselines> {
  const graded = cases.filter(({ detail }) => detail.right !== undefined);
  const [model, mean] = [bestModel(graded, firstRight), baselineOf(graded)];
  if (mean.accuracy.of === 0 || !model) return new Unknown("No outcome grades all of a thread's first answers.");
  const best = { model, ...baselineOf(graded, model) };
  return { bestMember: best.accuracy.count, meanMember: mean.accuracy.count, best, mean };
}

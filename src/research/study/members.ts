import { type Calibration, calibrationOf, forecastsOf } from "./calibration.js";
import { type CostFigures, totalCost } from "./cost.js";
import type { Seat, Vote } from "./observation.js";
import type { Voted } from "./protocols.js";
import { byName, type Contrast, contrast, mean, pairsOf, type Rate, type Row, rateOf, sum } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

export interface SeatRow extends Row {
  readonly seat: Seat;
  readonly vote: Vote;
}

export const seatRows = (cases: readonly Pick<Voted, "unit" | "detail">[]): SeatRow[] =>
  cases.flatMap(({ unit, detail: vote }) => vote.seats.map((seat) => ({ unit, seat, vote })));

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

const UNGRADED = new Unknown("No outcome grades this model's answers.");

function memberOf(rows: readonly SeatRow[]): Member {
  const firstVote = ({ vote }: SeatRow): number | null => vote.rounds[0]?.vote ?? null;
  const answered = rows.filter(({ seat }) => seat.first != null);
  const outvoted = answered.filter((row) => row.seat.critiqued && ![null, row.seat.first].includes(firstVote(row)));
  const gaveWay = (row: SeatRow): boolean => row.seat.last === firstVote(row);
  const [alone, final] = [rateOf(rows, ({ seat }) => seat.firstRight), rateOf(rows, ({ seat }) => seat.lastRight)];
  const wrongly = rateOf(outvoted.filter(gaveWay), ({ seat }) => seat.firstRight, "It never gave way.");
  return {
    seats: rows.length,
    lostSeats: sum(rows, ({ seat }) => seat.lost),
    abstained: sum(rows, ({ seat }) => seat.first === null),
    alone: alone.of > 0 ? alone : UNGRADED,
    final: final.of > 0 ? final : UNGRADED,
    calibration: calibrationOf(
      forecastsOf(
        answered,
        ({ seat }) => seat.firstConfidence,
        ({ seat }) => seat.firstRight,
      ),
    ),
    gaveWay: rateOf(outvoted, gaveWay, "It was never outvoted before a critique."),
    gaveWayWrongly: alone.of === 0 || (wrongly.of === 0 && outvoted.some(gaveWay)) ? UNGRADED : wrongly,
    ...totalCost(rows.map(({ seat }) => seat)),
  };
}

export const membersOf = (rows: readonly SeatRow[]): Map<string, Member> =>
  byName(rows, ({ seat }) => seat.model, memberOf);

/** A member's value on one thread, and the council's. */
export interface Versus extends Row {
  readonly member: number;
  readonly council: number;
}

type SeatMeasure = (seat: Seat) => number | boolean | undefined;

function versus(
  { unit }: Row,
  seats: readonly Seat[],
  measure: SeatMeasure,
  council: number | boolean | undefined,
): Versus[] {
  const member = mean(
    seats.filter(({ first }) => first !== undefined),
    measure,
  );
  return member === undefined || council === undefined ? [] : [{ unit, member, council: Number(council) }];
}

/** The model whose first answers have the highest mean of a measure. Its copies on one thread count as their mean. */
export function bestModel(
  rows: readonly SeatRow[],
  measure: SeatMeasure,
  councilOf: (vote: Vote) => number | boolean | undefined,
): { model: string; threads: Versus[] } | undefined {
  const threadsOf = (own: readonly SeatRow[]): Versus[] =>
    own.flatMap((row, place) => {
      if (own[place - 1]?.vote === row.vote) return [];
      const copies = row.vote.seats.filter(({ model }) => model === row.seat.model);
      return versus(row, copies, measure, councilOf(row.vote));
    });
  const all = [...byName(rows, ({ seat }) => seat.model, threadsOf)].map(([model, threads]) => ({
    model,
    threads,
    value: Number((mean(threads, ({ member }) => member) ?? 0).toFixed(12)),
  }));
  const most = all.reduce((size, { threads }) => Math.max(size, threads.length), 1);
  // A model that sat on a few lucky threads is not the best.
  return all
    .filter(({ threads }) => threads.length * 2 >= most)
    .sort((a, b) => b.value - a.value || b.threads.length - a.threads.length)[0];
}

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

const baselineOf = (threads: readonly Versus[]): Baseline => ({
  accuracy: rateOf(threads, ({ member }) => member),
  councilRight: sum(threads, ({ council }) => council),
  test: contrast(
    pairsOf(
      threads,
      ({ council }) => council,
      ({ member }) => member,
    ),
  ),
});

export function baselinesOf(cases: readonly Voted[], rows: readonly SeatRow[]): Maybe<Baselines> {
  const alone: SeatMeasure = ({ firstRight }) => firstRight;
  const threads = cases.flatMap((found) => versus(found, found.detail.seats, alone, found.detail.right));
  const top = bestModel(rows, alone, ({ right }) => right);
  if (threads.length === 0 || !top) return new Unknown("No outcome grades all of a thread's first answers.");
  const [best, average] = [{ model: top.model, ...baselineOf(top.threads) }, baselineOf(threads)];
  return { bestMember: best.accuracy.count, meanMember: average.accuracy.count, best, mean: average };
}

import { hash } from "node:crypto";
import { createRequire } from "node:module";
import { byText } from "../order.js";
import { type Maybe, Unknown } from "./unknown.js";

interface Cephes {
  bdtr(successes: number, trials: number, chance: number): number;
  ndtri(probability: number): number;
  stdtr(degrees: number, t: number): number;
  stdtri(degrees: number, probability: number): number;
}

// The package's ES module is its browser build, which is not ready when it is imported.
const cephes: Cephes = createRequire(import.meta.url)("cephes");
export const { bdtr: binomialCdf, ndtri: normalQuantile, stdtr: tCdf, stdtri: tQuantile } = cephes;

/** Rows of one `unit`, such as the threads on one item, are not independent. They must be adjacent in a list. */
export interface Row {
  readonly unit: string;
}

/** Reads a value from a row. A row that gives `undefined` is left out. */
export type Measure<R> = (row: R) => number | boolean | undefined;

/** A 95% interval. */
export type Interval = [low: number, high: number];

export interface Rate {
  count: number;
  of: number;
  rate: Maybe<number>;
  ci: Maybe<Interval>;
}

/** Two values of each unit, as running totals: a list of them would weigh on a large study's memory. */
export interface Pairs {
  size: number;
  /** The sum of each side. */
  first: number;
  second: number;
  /** The sum of the differences' squared distances from their mean. */
  spread: number;
  /** The units in which the first side is higher, and lower. */
  wins: number;
  losses: number;
  allWhole: boolean;
}

export interface PairedT {
  difference: Maybe<number>;
  ci: Maybe<Interval>;
  t: Maybe<number>;
  p: Maybe<number>;
}

/** One side against the other on the same units. `difference` is the first's accuracy less the second's. */
export interface Contrast extends Omit<PairedT, "t"> {
  pairs: number;
  method: "mcnemar-exact" | "paired-t";
  /** With McNemar's test, the pairs in which only the first side was right, and only the second. */
  wins?: number;
  losses?: number;
  t?: Maybe<number>;
}

const Z = normalQuantile(0.975);

/** Rounds a sum of fractions, so that 155 does not read as 154.99999999. */
export const tidy = (total: number): number => Number(total.toFixed(6));

/** The sum of a measure. Of a test, it is the number of rows that pass. */
export function sum<R>(rows: readonly R[], measure: Measure<R>): number {
  let total = 0;
  for (const row of rows) total += Number(measure(row) ?? 0);
  return total;
}

export function mean<R>(rows: readonly R[], measure: Measure<R>): number | undefined {
  const known = rows.length > 0 && rows.every((row) => measure(row) !== undefined);
  return known ? sum(rows, measure) / rows.length : undefined;
}

/** A number from 0 to 1 that is as good as random, and always the same for one name. */
export const drawOf = (name: string): number => Number.parseInt(hash("sha256", name).slice(0, 12), 16) / 2 ** 48;

export const unitsIn = (rows: readonly Row[]): number =>
  rows.reduce((units, { unit }, place) => units + Number(unit !== rows[place - 1]?.unit), 0);

/** One thread of each unit, drawn at random, for a test that needs independent trials. */
export function oneOfEachUnit<R extends Row & { threadId: string }>(rows: readonly R[]): R[] {
  const drawn: R[] = [];
  for (const row of rows) {
    const last = drawn.at(-1);
    if (last?.unit !== row.unit) drawn.push(row);
    else if (drawOf(row.threadId) < drawOf(last.threadId)) drawn[drawn.length - 1] = row;
  }
  return drawn;
}

const collator = new Intl.Collator("en", { numeric: true });

/** Figures for each name, with `seed-2` before `seed-10`. */
export const byName = <R, Figure>(
  rows: readonly R[],
  nameOf: (row: R) => string,
  figure: (rows: R[]) => Figure,
): Map<string, Figure> =>
  new Map(
    [...Map.groupBy(rows, nameOf)]
      .sort(([a], [b]) => collator.compare(a, b) || byText(a, b))
      .map(([name, group]) => [name, figure(group)]),
  );

function wilson(rate: number, size: number): Interval {
  const centre = (rate * size + (Z * Z) / 2) / (size + Z * Z);
  const reach = (Z * Math.sqrt(rate * (1 - rate) * size + (Z * Z) / 4)) / (size + Z * Z);
  return [rate === 0 ? 0 : centre - reach, rate === 1 ? 1 : centre + reach];
}

/** `squares` is the sum of the units' squared sizes. The interval rests on Kish's effective number of units. */
export function rateFrom(count: number, of: number, squares: number, whyNone: string): Rate {
  if (of === 0) return { count, of, rate: new Unknown(whyNone), ci: new Unknown(whyNone) };
  return { count: tidy(count), of, rate: count / of, ci: wilson(count / of, (of * of) / squares) };
}

export function rateOf<R extends Row>(rows: readonly R[], measure: Measure<R>, whyNone = ""): Rate {
  let [count, of, squares, size] = [0, 0, 0, 0];
  let unit: string | undefined;
  for (const row of rows) {
    const value = measure(row);
    if (value === undefined) continue;
    if (row.unit !== unit) size = 0;
    unit = row.unit;
    count += Number(value);
    of++;
    squares += 2 * size++ + 1;
  }
  return rateFrom(count, of, squares, whyNone);
}

/** Pairs each unit's means of two measures, over its rows that have both. */
export function pairsOf<R extends Row>(rows: readonly R[], first: Measure<R>, second: Measure<R>): Pairs {
  const pairs = { size: 0, first: 0, second: 0, spread: 0, wins: 0, losses: 0, allWhole: true };
  let [sumA, sumB, size, meanGap] = [0, 0, 0, 0];
  function add(a: number, b: number): void {
    pairs.size++;
    pairs.first += a;
    pairs.second += b;
    pairs.wins += Number(a > b);
    pairs.losses += Number(a < b);
    pairs.allWhole &&= Number.isInteger(a) && Number.isInteger(b);
    // Welford's update, which loses no precision where the differences are nearly equal.
    const step = a - b - meanGap;
    meanGap += step / pairs.size;
    pairs.spread += step * (a - b - meanGap);
  }
  rows.forEach((row, place) => {
    const a = first(row);
    const b = second(row);
    if (a !== undefined && b !== undefined) {
      sumA += Number(a);
      sumB += Number(b);
      size++;
    }
    if (size === 0 || rows[place + 1]?.unit === row.unit) return;
    add(sumA / size, sumB / size);
    sumA = sumB = size = 0;
  });
  return pairs;
}

const NO_PAIRS = new Unknown("No thread can be graded on both sides.");

export function pairedT({ size, first, second, spread }: Pairs): PairedT {
  if (size === 0) return { difference: NO_PAIRS, ci: NO_PAIRS, t: NO_PAIRS, p: NO_PAIRS };
  const difference = (first - second) / size;
  const variance = spread / (size - 1);
  // A smaller variance is rounding error, and dividing by it would give any t at all.
  if (size < 2 || variance < 1e-20) {
    const none = new Unknown(size < 2 ? "A t-test needs two items." : "The difference is the same on every item.");
    return { difference, ci: none, t: none, p: none };
  }
  const error = Math.sqrt(variance / size);
  const reach = tQuantile(size - 1, 0.975) * error;
  const t = difference / error;
  return { difference, ci: [difference - reach, difference + reach], t, p: 2 * tCdf(size - 1, -Math.abs(t)) };
}

function mcnemar(wins: number, losses: number): Maybe<number> {
  if (wins + losses === 0) return new Unknown("There is no discordant pair: both sides were right on the same items.");
  return wins === losses ? 1 : Math.min(1, 2 * binomialCdf(Math.min(wins, losses), wins + losses, 0.5));
}

/** Newcombe's score interval for a difference of paired proportions (1998, method 10). It holds for few pairs too. */
function newcombe({ size, first, second, wins, losses }: Pairs): Interval {
  const both = first - wins;
  const excess = both * (size - both - wins - losses) - wins * losses;
  const margins = Math.sqrt(first * (size - first) * second * (size - second));
  const phi = margins === 0 ? 0 : (excess > 0 ? Math.max(0, excess - size / 2) : excess) / margins;
  const reach = (x: number, y: number): number => Math.sqrt(Math.max(0, x * x - 2 * phi * x * y + y * y));
  const [a, b] = [first / size, second / size];
  const [[lowA, highA], [lowB, highB]] = [wilson(a, size), wilson(b, size)];
  return [a - b - reach(a - lowA, highB - b), a - b + reach(highA - a, b - lowB)];
}

/** McNemar's test where each side is simply right or wrong; a t-test where a side is a mean of several answers. */
export function contrast<R extends Row>(rows: readonly R[], first: Measure<R>, second: Measure<R>): Contrast {
  const pairs = pairsOf(rows, first, second);
  const { size, wins, losses } = pairs;
  if (!pairs.allWhole) return { pairs: size, method: "paired-t", ...pairedT(pairs) };
  const counts = { pairs: size, method: "mcnemar-exact", wins, losses } as const;
  if (size === 0) return { ...counts, difference: NO_PAIRS, ci: NO_PAIRS, p: NO_PAIRS };
  return { ...counts, difference: (wins - losses) / size, ci: newcombe(pairs), p: mcnemar(wins, losses) };
}

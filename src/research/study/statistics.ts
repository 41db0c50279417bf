import { binomialCdf, normalQuantile, tCdf, tQuantile } from "./distributions.js";
import type { Pairs } from "./sums.js";
import { type Maybe, Unknown } from "./unknown.js";

/** A 95% interval. */
export type Interval = [low: number, high: number];

export interface Rate {
  count: number;
  of: number;
  rate: Maybe<number>;
  ci: Maybe<Interval>;
}

export interface PairedT {
  difference: Maybe<number>;
  ci: Maybe<Interval>;
  t: Maybe<number>;
  p: Maybe<number>;
}

/** One side against the other on the same threads. `difference` is the first's accuracy less the second's. */
export interface Contrast extends Omit<PairedT, "t"> {
  pairs: number;
  method: "mcnemar-exact" | "paired-t";
  /** With McNemar's test, the pairs in which only the first side was right, and only the second. */
  wins?: number;
  losses?: number;
  t?: Maybe<number>;
}

const Z = normalQuantile(0.975);

/** Sums of fractions pick up rounding errors, which would make 155 read as 154.99999999. */
export const tidy = (sum: number): number => Number(sum.toFixed(6));

export function wilson(count: number, of: number): Interval {
  const centre = (count + (Z * Z) / 2) / (of + Z * Z);
  const reach = (Z * Math.sqrt((count * (of - count)) / of + (Z * Z) / 4)) / (of + Z * Z);
  return [count === 0 ? 0 : centre - reach, count === of ? 1 : centre + reach];
}

export function rateOf(count: number, of: number, whyNone: string): Rate {
  if (of === 0) return { count, of, rate: new Unknown(whyNone), ci: new Unknown(whyNone) };
  return { count, of, rate: count / of, ci: wilson(count, of) };
}

export function mcnemar(wins: number, losses: number): Maybe<number> {
  if (wins + losses === 0)
    return new Unknown("There is no discordant pair: both sides were right on the same threads.");
  return wins === losses ? 1 : Math.min(1, 2 * binomialCdf(Math.min(wins, losses), wins + losses, 0.5));
}

const NO_PAIRS = new Unknown("No thread can be graded on both sides.");

export function pairedT({ pairs, differences, squares }: Pairs): PairedT {
  if (pairs === 0) return { difference: NO_PAIRS, ci: NO_PAIRS, t: NO_PAIRS, p: NO_PAIRS };
  const difference = differences / pairs;
  const spread = squares - differences * difference;
  // What is left below these bounds is rounding, and dividing by it would give any t at all.
  if (pairs < 2 || spread <= squares * 1e-9 || squares < 1e-20) {
    const none = new Unknown(pairs < 2 ? "A t-test needs two threads." : "The difference is the same on every thread.");
    return { difference, ci: none, t: none, p: none };
  }
  const error = Math.sqrt(spread / (pairs - 1) / pairs);
  const reach = tQuantile(pairs - 1, 0.975) * error;
  const t = difference / error;
  return { difference, ci: [difference - reach, difference + reach], t, p: 2 * tCdf(pairs - 1, -Math.abs(t)) };
}

/** Newcombe's score interval for a difference of paired proportions (1998, method 10). It holds for few pairs too. */
function newcombe({ pairs, first, second, wins, losses }: Pairs): Interval {
  const both = first - wins;
  const excess = both * (pairs - both - wins - losses) - wins * losses;
  const margins = Math.sqrt(first * (pairs - first) * second * (pairs - second));
  const phi = margins === 0 ? 0 : (excess > 0 ? Math.max(0, excess - pairs / 2) : excess) / margins;
  const reach = (x: number, y: number): number => Math.sqrt(Math.max(0, x * x - 2 * phi * x * y + y * y));
  const [a, b] = [first / pairs, second / pairs];
  const [[lowA, highA], [lowB, highB]] = [wilson(first, pairs), wilson(second, pairs)];
  return [a - b - reach(a - lowA, highB - b), a - b + reach(highA - a, b - lowB)];
}

/** McNemar's test where each side is simply right or wrong; a t-test where a side is a mean of several answers. */
export function contrast(sums: Pairs): Contrast {
  const { pairs, wins, losses, fractional } = sums;
  if (fractional > 0) return { pairs, method: "paired-t", ...pairedT(sums) };
  const figures =
    pairs === 0
      ? { difference: NO_PAIRS, ci: NO_PAIRS, p: NO_PAIRS }
      : { difference: (wins - losses) / pairs, ci: newcombe(sums), p: mcnemar(wins, losses) };
  return { pairs, method: "mcnemar-exact", wins, losses, ...figures };
}

import { estimateOf } from "../../domain/cross-model/learned-gate.js";
import { binomialCdf, normalQuantile } from "../study/statistics.js";

// Learn then Test (Angelopoulos and others, arXiv 2110.01052), with a fixed sequence of thresholds.

/** The most that the chance may be, over the draw of the outcomes, that a certified gate does not keep its promise. */
export const RISK = 0.1;

export interface Scored {
  readonly score: number;
  readonly right: boolean;
}

/** With fewer outcomes above a threshold, its test fails even if none is wrong. */
const fewestFor = (maxError: number): number => Math.ceil(Math.log(RISK) / Math.log(1 - maxError));

/** A coarser grid rounds down the share that goes ahead. Any grid keeps the promise. */
const STEPS = 400;

/** Thresholds at equal steps through these scores, strictest first. */
function gridOf(scored: readonly Scored[]): number[] {
  const scores = scored.map(({ score }) => score).sort((a, b) => b - a);
  const steps = Array.from({ length: STEPS }, (_, at) => scores[Math.ceil(((at + 1) * scores.length) / STEPS) - 1]);
  return [...new Set(steps.filter((score) => score !== undefined))];
}

/** What each of these falling thresholds lets through, with the errors that were made and that the scores foretold. */
function passages(
  scored: readonly Scored[],
  thresholds: readonly number[],
): Record<"count" | "wrong" | "foretold", number>[] {
  const rest = scored.toSorted((a, b) => a.score - b.score);
  const passed = { count: 0, wrong: 0, foretold: 0 };
  return thresholds.map((threshold) => {
    for (const { score, right } of rest.splice(rest.findLastIndex(({ score }) => score < threshold) + 1)) {
      passed.count++;
      passed.wrong += Number(!right);
      passed.foretold += 1 - estimateOf(score);
    }
    return { ...passed };
  });
}

/**
 * The thresholds to test, chosen from the fitting side and the size of the other alone. Testing stops at the first
 * failure, and the strictest thresholds would fail for want of outcomes, so the sequence starts at the safest bet.
 */
export function sequenceOf(fitting: readonly Scored[], heldOut: number, maxError: number): number[] {
  const grid = gridOf(fitting);
  const margins = passages(fitting, grid).map(({ count, foretold }) => {
    const expected = (count / fitting.length) * heldOut;
    const margin = (maxError - foretold / count) * Math.sqrt(expected);
    return expected >= 1.2 * fewestFor(maxError) || count === fitting.length ? margin : Number.NEGATIVE_INFINITY;
  });
  return grid.slice(margins.indexOf(Math.max(...margins)));
}

/** The last threshold before the first whose exact binomial test fails, if any. */
export function certify(sequence: readonly number[], heldOut: readonly Scored[], maxError: number): number | undefined {
  const failed = passages(heldOut, sequence).findIndex(
    ({ count, wrong }) => wrong === count || binomialCdf(wrong, count, maxError) > RISK,
  );
  return failed < 0 ? sequence.at(-1) : sequence[failed - 1];
}

/**
 * About how many held-out outcomes would certify some threshold four times in five, if they were like these. It gives
 * nothing if no threshold has stayed under the error.
 */
export function heldOutNeeded(scored: readonly Scored[], maxError: number): number | undefined {
  const fewest = fewestFor(maxError);
  if (scored.length < fewest && scored.every(({ right }) => right)) return fewest;
  const spread = (error: number, chance: number): number => normalQuantile(chance) * Math.sqrt(error * (1 - error));
  const sizes = passages(scored, gridOf(scored)).flatMap(({ count, wrong }) => {
    // Half an error is added, since a short run without one is mostly luck.
    const error = Math.min((wrong + 0.5) / (count + 1), wrong === 0 ? maxError / 2 : 1);
    if (error >= maxError) return [];
    const passing = ((spread(maxError, 1 - RISK) + spread(error, 0.8)) / (maxError - error)) ** 2;
    return [(Math.max(fewest, passing) * scored.length) / count];
  });
  return sizes.length > 0 ? Math.min(...sizes) : undefined;
}

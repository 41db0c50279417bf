import { estimateOf } from "../../domain/cross-model/learned-gate.js";
import { binomialCdf, normalQuantile, sum } from "../study/statistics.js";

// Learn then Test (Angelopoulos and others, arXiv 2110.01052), with a fixed sequence of thresholds.

/** The most that the chance may be, over the draw of the outcomes, that a certified gate does not keep its promise. */
export const RISK = 0.1;

export interface Scored {
  readonly score: number;
  readonly right: boolean;
}

/** With fewer outcomes above a threshold, its test fails even if none is wrong. */
const fewestFor = (maxError: number): number => Math.ceil(Math.log(RISK) / Math.log(1 - maxError));

/** A threshold for each hundredth of these scores, strictest first. */
function gridOf(scored: readonly Scored[]): number[] {
  const scores = scored.map(({ score }) => score).sort((a, b) => b - a);
  return [
    ...new Set(
      Array.from({ length: 100 }, (_, at) => scores[Math.ceil(((at + 1) * scores.length) / 100) - 1] ?? []).flat(),
    ),
  ];
}

function above(scored: readonly Scored[], threshold: number): { count: number; wrong: number } {
  const count = sum(scored, ({ score }) => score >= threshold);
  return { count, wrong: sum(scored, ({ score, right }) => !right && score >= threshold) };
}

/**
 * The thresholds to test, chosen from the fitting side and the size of the other alone. Testing stops at the first
 * failure, and the strictest thresholds would fail for want of outcomes, so the sequence starts at the safest bet.
 */
export function sequenceOf(fitting: readonly Scored[], heldOut: number, maxError: number): number[] {
  const errors = fitting.map(({ score }) => ({ score, error: 1 - estimateOf(score) }));
  const grid = gridOf(fitting);
  const margins = grid.map((threshold) => {
    const passing = errors.filter(({ score }) => score >= threshold);
    const expected = (passing.length / fitting.length) * heldOut;
    const margin = (maxError - sum(passing, ({ error }) => error) / passing.length) * Math.sqrt(expected);
    return expected >= 1.2 * fewestFor(maxError) || threshold === grid.at(-1) ? margin : Number.NEGATIVE_INFINITY;
  });
  return grid.slice(margins.indexOf(Math.max(...margins)));
}

/** The last threshold before the first whose exact binomial test fails, if any. */
export function certify(sequence: readonly number[], heldOut: readonly Scored[], maxError: number): number | undefined {
  const failed = sequence.findIndex((threshold) => {
    const { count, wrong } = above(heldOut, threshold);
    return wrong === count || binomialCdf(wrong, count, maxError) > RISK;
  });
  return failed < 0 ? sequence.at(-1) : sequence[failed - 1];
}

/**
 * About how many held-out outcomes would certify some threshold four times in five, if they were like these. It gives
 * nothing if no threshold has stayed under the error.
 */
export function heldOutNeeded(scored: readonly Scored[], maxError: number): number | undefined {
  const fewest = fewestFor(maxError);
  if (scored.length < fewest && above(scored, Number.NEGATIVE_INFINITY).wrong === 0) return fewest;
  const spread = (error: number, chance: number): number => normalQuantile(chance) * Math.sqrt(error * (1 - error));
  const sizes = gridOf(scored).flatMap((threshold) => {
    const { count, wrong } = above(scored, threshold);
    // Half an error is added, since a short run without one is mostly luck.
    const error = Math.min((wrong + 0.5) / (count + 1), wrong === 0 ? maxError / 2 : 1);
    if (error >= maxError) return [];
    const passing = ((spread(maxError, 1 - RISK) + spread(error, 0.8)) / (maxError - error)) ** 2;
    return [(Math.max(fewest, passing) * scored.length) / count];
  });
  return sizes.length > 0 ? Math.min(...sizes) : undefined;
}

import type { Grade } from "./observation.js";
import { groupBy, type Interval, type Row, rateFrom, rateOf, sum } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

/** A graded answer with its stated confidence. */
export interface Forecast extends Row {
  readonly confidence: number;
  readonly right: boolean;
}

export function forecastsOf<R extends Row>(
  rows: readonly R[],
  confidenceOf: (row: R) => number | null | undefined,
  gradeOf: (row: R) => Grade,
): Forecast[] {
  return rows
    .map((row) => ({ unit: row.unit, confidence: confidenceOf(row), right: gradeOf(row) }))
    .filter((row): row is Forecast => row.confidence != null && row.right !== undefined);
}

/** Forecasts by their confidence in `steps` equal steps, lowest first. The margin is for 0.57 × 100, just under 57. */
const levelsOf = (forecasts: readonly Forecast[], steps: number, top: number): [number, Forecast[]][] =>
  [...groupBy(forecasts, ({ confidence }) => Math.min(top, Math.floor(confidence * steps + 1e-9)))].sort(
    ([a], [b]) => a - b,
  );

export interface Calibration {
  answers: number;
  meanConfidence: number;
  accuracy: number;
  /** Expected calibration error over ten bins of equal width. */
  ece: number;
  brier: number;
  bins: { from: number; to: number; answers: number; meanConfidence: number; accuracy: number; ci: Interval }[];
}

const NO_CONFIDENCE = new Unknown("No answer has both a confidence and an outcome.");

export function calibrationOf(forecasts: readonly Forecast[]): Maybe<Calibration> {
  if (forecasts.length === 0) return NO_CONFIDENCE;
  const summaryOf = (some: readonly Forecast[]): Pick<Calibration, "answers" | "meanConfidence" | "accuracy"> => ({
    answers: some.length,
    meanConfidence: sum(some, ({ confidence }) => confidence) / some.length,
    accuracy: sum(some, ({ right }) => right) / some.length,
  });
  const bins = levelsOf(forecasts, 10, 9).map(([tenth, bin]) => ({
    from: tenth / 10,
    to: (tenth + 1) / 10,
    ...summaryOf(bin),
    ci: rateOf(bin, ({ right }) => right).ci as Interval,
  }));
  return {
    ...summaryOf(forecasts),
    ece: sum(bins, (bin) => bin.answers * Math.abs(bin.accuracy - bin.meanConfidence)) / forecasts.length,
    brier: sum(forecasts, ({ confidence, right }) => (confidence - Number(right)) ** 2) / forecasts.length,
    bins,
  };
}

export interface CoveragePoint {
  confidenceAtLeast: number;
  threads: number;
  coverage: number;
  error: number;
  ci: Interval;
}

/** For each threshold on the confidence, the share of the `graded` threads that reach it and the error among them. */
export function coverageOf(forecasts: readonly Forecast[], graded: number, steps = 100): Maybe<CoveragePoint[]> {
  if (forecasts.length === 0) return NO_CONFIDENCE;
  const sizes = new Map<string, number>();
  let [threads, wrong, squares] = [0, 0, 0];
  return levelsOf(forecasts, steps, steps)
    .reverse()
    .map(([level, added]) => {
      for (const { unit, right } of added) {
        const size = sizes.get(unit) ?? 0;
        sizes.set(unit, size + 1);
        squares += 2 * size + 1;
        wrong += Number(!right);
      }
      threads += added.length;
      const ci = rateFrom(wrong, threads, squares, "").ci as Interval;
      return { confidenceAtLeast: level / steps, threads, coverage: threads / graded, error: wrong / threads, ci };
    });
}

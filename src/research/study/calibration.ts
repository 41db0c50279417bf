import type { Grade } from "./observation.js";
import { type Interval, type Row, rateFrom, rateOf, sum } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

/** Rows, and how to read each one's stated confidence and grade. A row that lacks either is left out. */
interface Forecasts<R extends Row> {
  readonly rows: readonly R[];
  readonly confidence: (row: R) => number | null | undefined;
  readonly right: (row: R) => Grade;
}

/** The rows by their confidence in `steps` equal steps, lowest first. The margin is for 0.57 × 100, just under 57. */
function levelsOf<R extends Row>(
  { rows, confidence, right }: Forecasts<R>,
  steps: number,
  top: number,
): [number, R[]][] {
  const known = rows.filter((row) => confidence(row) != null && right(row) !== undefined);
  const levels = Map.groupBy(known, (row) => Math.min(top, Math.floor(Number(confidence(row)) * steps + 1e-9)));
  return [...levels].sort(([a], [b]) => a - b);
}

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

export function calibrationOf<R extends Row>(forecasts: Forecasts<R>): Maybe<Calibration> {
  const { confidence, right } = forecasts;
  const levels = levelsOf(forecasts, 10, 9);
  if (levels.length === 0) return NO_CONFIDENCE;
  let squaredErrors = 0;
  const bins = levels.map(([tenth, bin]) => {
    let stated = 0;
    for (const row of bin) {
      stated += Number(confidence(row));
      squaredErrors += (Number(confidence(row)) - Number(right(row))) ** 2;
    }
    const { count, of, ci } = rateOf(bin, right);
    return {
      from: tenth / 10,
      to: (tenth + 1) / 10,
      answers: of,
      meanConfidence: stated / of,
      accuracy: count / of,
      ci: ci as Interval,
    };
  });
  const answers = sum(bins, (bin) => bin.answers);
  const overall = (measure: (bin: Calibration["bins"][number]) => number): number =>
    sum(bins, (bin) => bin.answers * measure(bin)) / answers;
  return {
    answers,
    meanConfidence: overall((bin) => bin.meanConfidence),
    accuracy: overall((bin) => bin.accuracy),
    ece: overall((bin) => Math.abs(bin.accuracy - bin.meanConfidence)),
    brier: squaredErrors / answers,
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
export function coverageOf<R extends Row>(
  forecasts: Forecasts<R>,
  graded: number,
  steps = 100,
): Maybe<CoveragePoint[]> {
  const levels = levelsOf(forecasts, steps, steps);
  if (levels.length === 0) return NO_CONFIDENCE;
  const sizes = new Map<string, number>();
  let [threads, wrong, squares] = [0, 0, 0];
  return levels.reverse().map(([level, added]) => {
    for (const row of added) {
      const size = sizes.get(row.unit) ?? 0;
      sizes.set(row.unit, size + 1);
      squares += 2 * size + 1;
      wrong += Number(!forecasts.right(row));
    }
    threads += added.length;
    const ci = rateFrom(wrong, threads, squares, "").ci as Interval;
    return { confidenceAtLeast: level / steps, threads, coverage: threads / graded, error: wrong / threads, ci };
  });
}

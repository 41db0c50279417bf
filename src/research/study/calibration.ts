import { type Interval, wilson } from "./statistics.js";
import { entryOf, type Grade } from "./sums.js";
import { type Maybe, Unknown } from "./unknown.js";

interface Level {
  answers: number;
  right: number;
  confidence: number;
  squaredError: number;
}

/** Graded answers by their confidence, in whole hundredths. */
export type Levels = Map<number, Level>;

const noLevel = (): Level => ({ answers: 0, right: 0, confidence: 0, squaredError: 0 });

function addLevel(sum: Level, level: Level): Level {
  sum.answers += level.answers;
  sum.right += level.right;
  sum.confidence += level.confidence;
  sum.squaredError += level.squaredError;
  return sum;
}

export function addConfidence(levels: Levels, confidence: number | null, grade: Grade): void {
  if (confidence === null || grade === undefined) return;
  const right = Number(grade);
  // 0.57 × 100 is just under 57.
  const level = entryOf(levels, Math.floor(confidence * 100 + 1e-9), noLevel);
  addLevel(level, { answers: 1, right, confidence, squaredError: (confidence - right) ** 2 });
}

const ascending = (levels: Levels): [number, Level][] => [...levels].sort(([a], [b]) => a - b);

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

export function calibrationOf(levels: Levels): Maybe<Calibration> {
  if (levels.size === 0) return NO_CONFIDENCE;
  const tenths: Levels = new Map();
  for (const [hundredths, level] of ascending(levels))
    addLevel(entryOf(tenths, Math.min(9, Math.floor(hundredths / 10)), noLevel), level);
  const bins = [...tenths.values()];
  const all = bins.reduce(addLevel, noLevel());
  return {
    answers: all.answers,
    meanConfidence: all.confidence / all.answers,
    accuracy: all.right / all.answers,
    ece: bins.reduce((sum, { right, confidence }) => sum + Math.abs(right - confidence), 0) / all.answers,
    brier: all.squaredError / all.answers,
    bins: [...tenths].map(([tenth, { answers, right, confidence }]) => ({
      from: tenth / 10,
      to: (tenth + 1) / 10,
      answers,
      meanConfidence: confidence / answers,
      accuracy: right / answers,
      ci: wilson(right, answers),
    })),
  };
}

export interface CoveragePoint {
  confidenceAtLeast: number;
  threads: number;
  coverage: number;
  error: number;
  ci: Interval;
}

/** What adopting every vote of some confidence or more would cover of the `graded` threads, and how often it would err. */
export function coverageOf(levels: Levels, graded: number): Maybe<CoveragePoint[]> {
  if (levels.size === 0) return NO_CONFIDENCE;
  const above = noLevel();
  return ascending(levels)
    .reverse()
    .map(([hundredths, level]) => {
      const { answers, right } = addLevel(above, level);
      return {
        confidenceAtLeast: hundredths / 100,
        threads: answers,
        coverage: answers / graded,
        error: (answers - right) / answers,
        ci: wilson(answers - right, answers),
      };
    });
}

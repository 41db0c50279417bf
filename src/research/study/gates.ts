import { type CoveragePoint, coverageOf } from "./calibration.js";
import { finalRight } from "./grading.js";
import type { Voted } from "./protocols.js";
import { binomialCdf, byName, oneOfEachUnit, type Rate, rateOf, sum } from "./statistics.js";
import type { Maybe } from "./unknown.js";

/** What a gate lets go ahead without a person, and how much of that was wrong. */
export interface Passage {
  share: Rate;
  wrong: Rate;
}

export const passageOf = (cases: readonly Voted[], passes: (found: Voted) => boolean): Passage => ({
  share: rateOf(cases, passes, "There is no such thread."),
  wrong: rateOf(
    cases.filter(passes),
    ({ detail: { right } }) => (right === undefined ? right : !right),
    "None of these has an outcome.",
  ),
});

export const goesAhead = ({ gate }: Voted): boolean => gate !== "escalate";

/** A learned gate's promise, held against the outcomes. */
interface Promised extends Passage {
  maxError: number;
  uncalibrated: number;
  /** Whether these are the threads resolved since it was learned. Where there is none yet, all count. */
  since: boolean;
  /** The chance of so many errors or more, if the promise were just kept. */
  p: number;
  broken: boolean;
}

function promisedOf(all: readonly Voted[]): Promised {
  const { maxError, learnedAt } = (all[0] as Voted).detail.learned as NonNullable<Voted["detail"]["learned"]>;
  const isOld = ({ detail: { resolvedAt } }: Voted): boolean => resolvedAt !== undefined && resolvedAt <= learnedAt;
  const since = !all.some(isOld) || all.some((found) => found.detail.resolvedAt && !isOld(found));
  const cases = since ? all.filter((found) => !isOld(found)) : all;
  const tested = oneOfEachUnit(cases.filter((found) => goesAhead(found) && found.detail.right !== undefined));
  const wrong = sum(tested, ({ detail }) => !detail.right);
  const p = wrong === 0 ? 1 : 1 - binomialCdf(wrong - 1, tested.length, maxError);
  const uncalibrated = sum(cases, ({ detail }) => !detail.learned?.calibrated);
  return { maxError, uncalibrated, since, ...passageOf(cases, goesAhead), p, broken: p < 0.05 };
}

export interface LearnedFigures {
  promises: Map<string, Promised>;
  /** The threads that had a learned gate: under it, and under the default thresholds. */
  learned: Passage;
  byDefault: Passage;
  /** For a threshold on the gate's estimate. */
  coverage: Maybe<CoveragePoint[]>;
}

export function learnedFigures(all: readonly Voted[]): LearnedFigures | undefined {
  const cases = all.filter(({ detail }) => detail.learned);
  if (cases.length === 0) return undefined;
  const confidence = ({ detail }: Voted): number | null | undefined =>
    detail.eligible ? detail.learned?.estimate : null;
  return {
    promises: byName(cases, ({ detail }) => detail.learned?.id as string, promisedOf),
    learned: passageOf(cases, goesAhead),
    byDefault: passageOf(cases, ({ detail }) => detail.passesByDefault),
    coverage: coverageOf({ rows: cases, confidence, right: finalRight }, rateOf(cases, finalRight).of, 200),
  };
}

import * as Plot from "@observablehq/plot";
import type { Group } from "../figures.js";
import type { NamedGroup } from "./blocks.js";
import {
  BLUE,
  type Chart,
  chart,
  GREY,
  INK,
  pointStyle,
  type Series,
  seriesAt,
  shareAxis,
  VERMILION,
} from "./chart.js";
import type { Rate } from "./numbers.js";

interface Estimate {
  readonly x: number;
  readonly y: number;
  readonly low: number;
  readonly high: number;
}

const estimate = (x: number, { rate, ci }: Pick<Rate, "rate" | "ci">): Estimate[] =>
  rate === null || ci === null ? [] : [{ x, y: rate, low: ci[0], high: ci[1] }];

const bars = (estimates: readonly Estimate[], series: Series): Plot.Markish => [
  Plot.ruleX(estimates, { x: "x", y1: "low", y2: "high", stroke: series.colour, marker: "tick" }),
  Plot.dot(estimates, { x: "x", y: "y", ...pointStyle(series) }),
];

const joined = (estimates: readonly Estimate[], { colour }: Series): Plot.Markish =>
  Plot.line(estimates, { x: "x", y: "y", stroke: colour, strokeWidth: 1.2 });

/** A range of shares that holds all of these, ending on multiples of 5%. Charts share it, so that they can be compared. */
function spanning(shares: readonly number[]): number[] {
  const [low, high] = [Math.min(...shares) - 0.005, Math.max(...shares) + 0.005];
  return [Math.max(0, Math.floor(low * 20) / 20), Math.min(1, Math.ceil(high * 20) / 20)];
}

const VOTE: Series = { label: "Vote", colour: INK };

export function roundCharts(groups: readonly NamedGroup[], width: number): Chart[] {
  const drawn = groups.map(([name, { byRound, baselines, threads, resolved, oneMember }]) => {
    const council = oneMember < threads ? baselines : null;
    const levels = council
      ? [
          { label: `Best member alone: ${council.best.model}`, colour: VERMILION, dashes: "5 3", ...council.best },
          { label: "Mean member alone", colour: BLUE, dashes: "1.5 2.5", ...council.mean },
        ]
          // Accuracy on other questions is no level for this vote to be read against.
          .filter(({ accuracy }) => accuracy.of >= resolved * 0.9)
          .map(({ label, colour, dashes, accuracy }) => ({ label, colour, dashes, y: accuracy.rate ?? 0 }))
      : [];
    const rounds = byRound.map(({ round }) => round);
    return { name, rounds, levels, votes: byRound.flatMap(({ round, accuracy }) => estimate(round, accuracy)) };
  });
  const domain = spanning(
    drawn.flatMap(({ votes, levels }) => [
      ...votes.flatMap(({ low, high }) => [low, high]),
      ...levels.map(({ y }) => y),
    ]),
  );
  return drawn
    .filter(({ votes }) => votes.length > 0)
    .map(({ name, rounds, votes, levels }) =>
      chart(name, width, [VOTE, ...levels], {
        x: { label: "Round", type: "point", domain: rounds, tickFormat: String },
        y: shareAxis("Accuracy", domain),
        marks: [
          levels.map(({ y, colour, dashes }) =>
            Plot.ruleY([y], { stroke: colour, strokeDasharray: dashes, strokeWidth: 1.4 }),
          ),
          joined(votes, VOTE),
          bars(votes, VOTE),
        ],
      }),
    );
}

const MOST_MODELS = 6;
const DIAGONAL = { x: Plot.identity, y: Plot.identity };

export function calibrationCharts(groups: readonly NamedGroup[], width: number): Chart[] {
  const models = [...new Set(groups.flatMap(([, { members }]) => Object.keys(members)))];
  const pointsOf = (calibration: NamedGroup[1]["calibration"]): Estimate[] =>
    calibration?.bins
      .filter(({ answers }) => answers >= Math.min(5, calibration.answers / 10))
      .flatMap(({ meanConfidence, accuracy, ci }) => estimate(meanConfidence, { rate: accuracy, ci })) ?? [];
  const drawn = groups.map(([name, { calibration, members }]) => ({
    name,
    council: pointsOf(calibration),
    alone: Object.entries(members)
      .filter(([, member]) => member.calibration)
      .sort(([, a], [, b]) => b.seats - a.seats)
      .slice(0, MOST_MODELS)
      .sort(([a], [b]) => models.indexOf(a) - models.indexOf(b))
      .map(([model, member]) => ({
        ...seriesAt(models.indexOf(model), `${model} alone`),
        hollow: true,
        points: pointsOf(member.calibration),
      })),
  }));
  const all = drawn.flatMap(({ council, alone }) => [...council, ...alone.flatMap(({ points }) => points)]);
  const from = Math.min(0.5, Math.floor(Math.min(...all.map(({ x }) => x)) * 10) / 10);
  return drawn
    .filter(({ council, alone }) => council.length + alone.length > 0)
    .map(({ name, council, alone }) =>
      chart(name, width, [...(council.length > 0 ? [VOTE] : []), ...alone], {
        x: shareAxis("Stated confidence", [from, 1]),
        y: shareAxis("Accuracy", [0, 1]),
        marks: [
          Plot.line([from, 1], { ...DIAGONAL, stroke: GREY, strokeDasharray: "3 3", strokeWidth: 1 }),
          alone.map((series) => [
            joined(series.points, series),
            Plot.dot(series.points, { x: "x", y: "y", ...pointStyle(series), r: 2.5 }),
          ]),
          joined(council, VOTE),
          bars(council, VOTE),
        ],
      }),
    );
}

const BY_CONFIDENCE: Series = { label: "Threshold on confidence", colour: INK, dashes: "16 0" };
const BY_ESTIMATE: Series = { label: "Threshold on the learned estimate", colour: VERMILION, dashes: "16 0" };
const PROMISE: Series = { label: "Promise", colour: GREY, dashes: "3 3" };

export function coverageCharts(groups: readonly NamedGroup[], width: number): Chart[] {
  const drawn = groups.flatMap(([name, { coverage, goesAhead, learnedGates, recorded, right }]) => {
    const graded = right?.accuracy.final.of;
    if (!graded) return [];
    const curveOf = (series: Series, points: Group["coverage"] | undefined) => ({
      ...series,
      // An error rate among a handful of threads is noise.
      points: (points ?? []).flatMap(({ threads, coverage, error, ci }) =>
        threads >= Math.min(10, graded / 10) ? estimate(coverage, { rate: error, ci }) : [],
      ),
    });
    const passages = learnedGates
      ? { "Default gate": learnedGates.byDefault, "Learned gate": learnedGates.learned }
      : recorded
        ? { "Gate as recorded": recorded.goesAhead, "Gate under this policy": goesAhead }
        : { Gate: goesAhead };
    const gates = Object.entries(passages).map(([label, { share, wrong }], place) => ({
      ...seriesAt(place, label),
      points: estimate(share.rate ?? 0, wrong),
    }));
    const curves = [curveOf(BY_CONFIDENCE, coverage), curveOf(BY_ESTIMATE, learnedGates?.coverage)];
    const promised = Object.values(learnedGates?.promises ?? {}).map(({ maxError }) => maxError);
    return [{ name, gates, curves, promised }];
  });
  // The start of a band is so wide that it would flatten the rest, so it is cut off.
  const domain = spanning(
    drawn.flatMap(({ gates, curves, promised }) => [
      0,
      ...promised,
      ...gates.flatMap(({ points }) => points.map(({ high }) => high)),
      ...curves.flatMap(({ points }) => points.map(({ y }) => y)),
    ]),
  );
  const top = ({ high }: Estimate): number => Math.min(high, domain[1] as number);
  return drawn.map(({ name, gates, curves, promised }) =>
    chart(
      name,
      width,
      [...[...curves, ...gates].filter(({ points }) => points.length > 0), ...(promised.length > 0 ? [PROMISE] : [])],
      {
        x: shareAxis("Threads that go ahead", [0, 1]),
        y: shareAxis("Error among them", domain),
        marks: [
          curves.map(({ points, ...series }) => [
            Plot.areaY(points, { x: "x", y1: "low", y2: top, fill: series.colour, fillOpacity: 0.1 }),
            points.length === 1
              ? Plot.dot(points, { x: "x", y: "y", r: 2, fill: series.colour })
              : joined(points, series),
          ]),
          Plot.ruleY(promised, { stroke: PROMISE.colour, strokeDasharray: PROMISE.dashes }),
          gates.map((series) => bars(series.points, series)),
        ],
      },
    ),
  );
}

export function costCharts(groups: readonly NamedGroup[], width: number): Chart[] {
  // Unknown is not zero. Where no first round has a cost, the axis counts from the end of that round.
  const beyondFirst = groups.every(([, { byRound, recorded }]) => !byRound[0]?.tokens && !recorded);
  const drawn = groups.flatMap(([name, group], place) =>
    [group.recorded, group].flatMap((figures) => {
      if (!figures?.tokens) return [];
      const { byRound, threads, unknownTurns } = figures;
      const points = (group.recorded ? byRound.slice(-1) : byRound).flatMap(({ tokens, accuracy }) =>
        tokens > 0 || beyondFirst ? estimate(tokens / threads, accuracy) : [],
      );
      const version = group.recorded && (figures === group ? "what if" : "as recorded");
      const label = [name || VOTE.label, version, unknownTurns > 0 && !beyondFirst && "cost is a lower bound"];
      const series = { ...seriesAt(place, label.filter(Boolean).join(", ")), hollow: figures === group.recorded };
      return points.length > 0 ? [{ ...series, points }] : [];
    }),
  );
  const all = drawn.flatMap(({ points }) => points);
  if (all.length === 0) return [];
  return [
    chart("", width, drawn, {
      x: {
        label: `Known tokens per thread${beyondFirst ? ", beyond round 1" : ""}`,
        domain: [0, Math.max(...all.map(({ x }) => x))],
        nice: true,
        ticks: 6,
        inset: 14,
      },
      y: shareAxis("Accuracy", spanning(all.flatMap(({ low, high }) => [low, high]))),
      marks: drawn.map((series) => [joined(series.points, series), bars(series.points, series)]),
    }),
  ];
}

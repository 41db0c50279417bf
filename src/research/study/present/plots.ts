import * as Plot from "@observablehq/plot";
import { gateActions } from "../../../domain/vocabulary.js";
import { wilson } from "../statistics.js";
import type { NamedGroup } from "./blocks.js";
import type { Rate } from "./numbers.js";
import {
  BLUE,
  GREY,
  INK,
  type Panel,
  panel,
  pointStyle,
  type Series,
  seriesAt,
  shareAxis,
  VERMILION,
} from "./panel.js";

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

/** A range of shares that holds all of these, ending on multiples of 5%. Panels share it, so that they can be compared. */
function spanning(shares: readonly number[]): number[] {
  const [low, high] = [Math.min(...shares) - 0.005, Math.max(...shares) + 0.005];
  return [Math.max(0, Math.floor(low * 20) / 20), Math.min(1, Math.ceil(high * 20) / 20)];
}

const VOTE: Series = { label: "Council's vote", colour: INK };

export function roundPanels(groups: readonly NamedGroup[], width: number): Panel[] {
  const drawn = groups.map(([name, { byRound, baselines, threads, oneMember }]) => {
    const council = oneMember < threads ? baselines : null;
    const levels = council
      ? [
          {
            label: `Best member alone: ${council.best.model}`,
            colour: VERMILION,
            dashes: "5 3",
            y: council.best.accuracy.rate ?? 0,
          },
          { label: "Mean member alone", colour: BLUE, dashes: "1.5 2.5", y: council.mean.accuracy.rate ?? 0 },
        ]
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
      panel(name, width, [VOTE, ...levels], {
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

export function calibrationPanels(groups: readonly NamedGroup[], width: number): Panel[] {
  const models = [...new Set(groups.flatMap(([, { members }]) => Object.keys(members)))];
  const pointsOf = (calibration: NamedGroup[1]["calibration"]): Estimate[] =>
    calibration?.bins.flatMap(({ meanConfidence, accuracy, ci }) => estimate(meanConfidence, { rate: accuracy, ci })) ??
    [];
  const drawn = groups.map(([name, { calibration, members }]) => ({
    name,
    council: pointsOf(calibration),
    alone: Object.entries(members)
      .filter(([, member]) => member.calibration)
      .sort(([, a], [, b]) => b.seats - a.seats)
      .slice(0, MOST_MODELS)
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
      panel(name, width, [...(council.length > 0 ? [VOTE] : []), ...alone], {
        x: shareAxis("Stated confidence", [from, 1]),
        y: shareAxis("Accuracy", [0, 1]),
        marks: [
          Plot.line([from, 1], {
            x: Plot.identity,
            y: Plot.identity,
            stroke: GREY,
            strokeDasharray: "3 3",
            strokeWidth: 1,
          }),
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

const THRESHOLD: Series = { label: "Threshold on confidence", colour: INK, dashes: "16 0" };
const GATES = ["Gate: adopt", "Gate: adopt or adopt-flagged", "Every thread"].map((label, place) =>
  seriesAt(place, label),
);

export function coveragePanels(groups: readonly NamedGroup[], width: number): Panel[] {
  const drawn = groups.flatMap(([name, { coverage, gate, right }]) => {
    const graded = right?.accuracy.final.of;
    if (!graded) return [];
    let [passed, wrong] = [0, 0];
    const gates = gateActions.map((action) => {
      passed += gate[action].resolved;
      wrong += gate[action].resolved - (gate[action].right ?? 0);
      return passed > 0 ? estimate(passed / graded, { rate: wrong / passed, ci: wilson(wrong, passed) }) : [];
    });
    return [
      {
        name,
        gates,
        curve: coverage?.flatMap(({ coverage, error, ci }) => estimate(coverage, { rate: error, ci })) ?? [],
      },
    ];
  });
  // The first few threads of a curve have intervals so wide that they would flatten the rest.
  const domain = spanning([
    0,
    ...drawn.flatMap(({ gates, curve }) => [...gates.flat().map(({ high }) => high), ...curve.map(({ y }) => y)]),
  ]);
  return drawn.map(({ name, gates, curve }) =>
    panel(
      name,
      width,
      [...(curve.length > 0 ? [THRESHOLD] : []), ...GATES.filter((_, place) => gates[place]?.length)],
      {
        x: shareAxis("Coverage: threads that go ahead", [0, 1]),
        y: { ...shareAxis("Error among them", domain) },
        marks: [
          Plot.areaY(curve, {
            x: "x",
            y1: "low",
            y2: ({ high }) => Math.min(high, domain[1] as number),
            fill: "#e4e4e4",
            fillOpacity: 0.8,
          }),
          joined(curve, THRESHOLD),
          curve.length === 1 ? Plot.dot(curve, { x: "x", y: "y", r: 2, fill: INK }) : [],
          GATES.map((series, place) => bars(gates[place] ?? [], series)).reverse(),
        ],
      },
    ),
  );
}

export function costPanels(groups: readonly NamedGroup[], width: number): Panel[] {
  const drawn = groups.flatMap(([name, group], place) =>
    [group.recorded, group].flatMap((figures) => {
      if (!figures) return [];
      const { byRound, threads, unknownTurns } = figures;
      const version = !group.recorded ? "" : figures === group ? ", what if" : ", as recorded";
      // A round with no known cost has no place on the axis: unknown is not zero.
      const points = (group.recorded ? byRound.slice(-1) : byRound).flatMap(({ tokens, accuracy }) =>
        tokens > 0 ? estimate(tokens / threads, accuracy) : [],
      );
      const label = `${name}${version}${unknownTurns > 0 ? " (cost is a lower bound)" : ""}`;
      return points.length > 0 ? [{ ...seriesAt(place, label), hollow: figures === group.recorded, points }] : [];
    }),
  );
  const all = drawn.flatMap(({ points }) => points);
  if (all.length === 0) return [];
  return [
    panel("", width, drawn, {
      x: {
        label: "Known tokens per thread",
        domain: [0, Math.max(...all.map(({ x }) => x)) * 1.04],
        nice: true,
        ticks: 6,
      },
      y: shareAxis("Accuracy", spanning(all.flatMap(({ low, high }) => [low, high]))),
      marks: drawn.map((series) => [joined(series.points, series), bars(series.points, series)]),
    }),
  ];
}

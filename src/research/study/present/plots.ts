import * as Plot from "@observablehq/plot";
import { gateActions } from "../../../domain/vocabulary.js";
import { rateFrom } from "../statistics.js";
import { explained } from "../unknown.js";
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

const VOTE: Series = { label: "Vote", colour: INK };

export function roundPanels(groups: readonly NamedGroup[], width: number): Panel[] {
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
    // An error rate among a handful of threads is noise.
    const curve = coverage?.filter(({ threads }) => threads >= Math.min(10, graded / 10)) ?? [];
    let [passed, wrong] = [0, 0];
    const gates = gateActions.map((action) => {
      passed += gate[action].resolved;
      wrong += gate[action].resolved - (gate[action].right ?? 0);
      return passed > 0 ? estimate(passed / graded, explained(rateFrom(wrong, passed, passed, ""))) : [];
    });
    return [
      {
        name,
        gates,
        curve: curve.flatMap(({ coverage, error, ci }) => estimate(coverage, { rate: error, ci })),
      },
    ];
  });
  // The start of a band is so wide that it would flatten the rest, so it is cut off.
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
        y: shareAxis("Error among them", domain),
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
    panel("", width, drawn, {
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

import * as Plot from "@observablehq/plot";
import type { Group } from "../figures.js";
import { type Stance, stances } from "../votes.js";
import type { NamedGroup } from "./blocks.js";
import { BLUE, type Chart, chart, GREY, VERMILION } from "./chart.js";
import { amount } from "./numbers.js";

type Flow = NonNullable<Group["flows"]>[number];

const colours: Readonly<Record<Stance, string>> = { right: BLUE, wrong: VERMILION, abstained: GREY };

/** Stacks the flows at one of their ends, with a gap between stances that leaves room for their labels. */
function stack(
  flows: readonly Flow[],
  end: "from" | "to",
  gap: number,
): { tops: Map<Flow, number>; nodes: { stance: Stance; top: number; seats: number }[]; bottom: number } {
  const tops = new Map<Flow, number>();
  let bottom = -gap;
  const nodes = stances.flatMap((stance) => {
    const own = flows.filter((flow) => flow[end] === stance);
    if (own.length === 0) return [];
    bottom += gap;
    const top = bottom;
    for (const flow of own) {
      tops.set(flow, bottom);
      bottom += flow.seats;
    }
    return [{ stance, top, seats: bottom - top }];
  });
  return { tops, nodes, bottom };
}

function flowChart(name: string, all: readonly Flow[], width: number): Chart {
  const flows = all.filter(({ seats }) => seats > 0);
  const gap = flows.reduce((sum, { seats }) => sum + seats, 0) * 0.15;
  const sides = [stack(flows, "from", gap), stack(flows, "to", gap)];
  const ribbon = (flow: Flow): Plot.Markish =>
    Plot.areaY(
      sides.map(({ tops }) => tops.get(flow) as number),
      {
        x: [0, 1],
        y1: (top) => top,
        y2: (top) => top + flow.seats,
        curve: "bump-x",
        fill: colours[flow.from],
        fillOpacity: flow.from === flow.to ? 0.16 : 0.7,
      },
    );
  const moved = (from: Stance, to: Stance): string =>
    `${amount(flows.find((flow) => flow.from === from && flow.to === to)?.seats ?? 0)} ${from} to ${to}`;
  return chart(name, width, [], {
    marginLeft: 66,
    marginRight: 66,
    x: { axis: null, domain: [0, 1] },
    y: { axis: null, domain: [Math.max(...sides.map(({ bottom }) => bottom)), 0] },
    marks: [
      flows.toSorted((a, b) => Number(a.from !== a.to) - Number(b.from !== b.to)).map(ribbon),
      sides.map(({ nodes }, x) => [
        Plot.ruleX(nodes, {
          x,
          y1: "top",
          y2: ({ top, seats }) => top + seats,
          stroke: ({ stance }) => colours[stance as Stance],
          strokeWidth: 7,
        }),
        Plot.text(nodes, {
          x,
          y: ({ top, seats }) => top + seats / 2,
          text: ({ stance, seats }) => `${stance}\n${amount(seats)}`,
          textAnchor: x === 0 ? "end" : "start",
          dx: x === 0 ? -9 : 9,
        }),
        Plot.text([x === 0 ? "Round 1" : "End"], { x, frameAnchor: "bottom", dy: 22, fontWeight: 700 }),
      ]),
      Plot.text([`${moved("wrong", "right")}, ${moved("right", "wrong")}`], { frameAnchor: "bottom", dy: 36 }),
    ],
  });
}

export const flowCharts = (groups: readonly NamedGroup[], width: number): Chart[] =>
  groups.flatMap(([name, { flows, deliberated }]) => (flows && deliberated > 0 ? flowChart(name, flows, width) : []));

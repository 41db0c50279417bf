import type { Panel } from "../../domain/panel/schemas.js";
import type { Convened } from "../../domain/thread.js";
import { type Cost, type CostFigures, costOf, totalCost } from "./cost.js";
import type { Case } from "./protocols.js";
import { byName, mean, type Rate, rateOf, sum } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

// A panel has no outcome, so a study counts how its members ranked one another.

interface Seat extends Cost {
  readonly model: string;
  readonly answered: boolean;
  /** Its place in each ranking that compared it with another, from 1. */
  readonly ranks: readonly number[];
}

interface Observed {
  readonly merged: boolean;
  readonly seats: readonly Seat[];
}

export function observePanel({ brief, proposals, critiques, syntheses, skips }: Convened<Panel>): Observed {
  const rankings = critiques.map(({ facts }) => facts.ranking).filter(({ length }) => length > 1);
  const seats = brief.roster.map(({ id, model }) => ({
    model: model ?? id.replace(/#\d+$/, ""),
    answered: proposals.some(({ actor }) => actor === id),
    ranks: rankings.map((ranking) => ranking.indexOf(id) + 1).filter((rank) => rank > 0),
    ...costOf(
      [...proposals, ...critiques].filter(({ actor }) => actor === id),
      skips.filter(({ facts }) => facts.member === id),
    ),
  }));
  return { merged: syntheses.at(-1)?.facts.merged === true, seats };
}

export interface PanelFigures extends CostFigures {
  threads: number;
  /** Panels whose answer is the chair's, and not the best-ranked member's. */
  merged: number;
  members: Map<string, CostFigures & { seats: number; answers: number; meanRank: Maybe<number>; rankedFirst: Rate }>;
}

const UNRANKED = "No review ranked it against another.";

export const panelFigures = (cases: readonly Case<Observed>[]): PanelFigures => ({
  threads: cases.length,
  merged: sum(cases, ({ detail }) => detail.merged),
  ...totalCost(cases),
  members: byName(
    cases.flatMap(({ unit, detail }) => detail.seats.map((seat) => ({ ...seat, unit }))),
    ({ model }) => model,
    (seats) => {
      const ranks = seats.flatMap(({ unit, ranks }) => ranks.map((rank) => ({ unit, rank })));
      return {
        seats: seats.length,
        answers: sum(seats, ({ answered }) => answered),
        meanRank: mean(ranks, ({ rank }) => rank) ?? new Unknown(UNRANKED),
        rankedFirst: rateOf(ranks, ({ rank }) => rank === 1, UNRANKED),
        ...totalCost(seats),
      };
    },
  ),
});

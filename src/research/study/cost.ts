import type { Tokens } from "../../domain/facts.js";
import { sum, tidy } from "./statistics.js";
import { type Maybe, Unknown } from "./unknown.js";

export interface Cost {
  readonly tokens: number;
  /** Members' turns whose token count is missing or incomplete. */
  readonly unknownTurns: number;
  /** `null` where no call has a price. */
  readonly usd: number | null;
  /** Some call has no price, or only a part of one. */
  readonly unpriced: boolean;
}

export interface CostFigures extends Pick<Cost, "tokens" | "unknownTurns"> {
  cost: { usd: Maybe<number>; partial: boolean };
}

interface Spending {
  readonly tokens?: Tokens | undefined;
  readonly facts: object;
}

/** False for a turn that an importer supplied because its source has none. */
export const wasSaid = ({ facts }: Spending): boolean => !("supplied" in facts && facts.supplied);

/** The cost of members' `turns` and of `others`, such as the chair's turns, which need not have called a model. */
export function costOf(turns: readonly Spending[], others: readonly Spending[] = []): Cost {
  const cost = { tokens: 0, unknownTurns: 0, usd: null as number | null, unpriced: false };
  function add({ tokens: { input, output, thinking, usd, partial } = {} }: Spending, isTurn: boolean): void {
    const counted = (input ?? output ?? thinking) !== undefined;
    cost.tokens += (input ?? 0) + (output ?? 0) + (thinking ?? 0);
    if (partial || (isTurn && !counted)) cost.unknownTurns++;
    if (usd !== undefined) cost.usd = (cost.usd ?? 0) + usd;
    cost.unpriced ||= partial || (usd === undefined && (counted || isTurn));
  }
  for (const turn of turns) add(turn, wasSaid(turn));
  for (const other of others) add(other, false);
  return cost;
}

export const totalCost = (costs: readonly Cost[]): CostFigures => ({
  tokens: sum(costs, ({ tokens }) => tokens),
  unknownTurns: sum(costs, ({ unknownTurns }) => unknownTurns),
  cost: {
    usd: costs.some(({ usd }) => usd !== null)
      ? tidy(sum(costs, ({ usd }) => usd ?? 0))
      : new Unknown("No turn has a price."),
    partial: costs.some(({ unpriced }) => unpriced),
  },
});

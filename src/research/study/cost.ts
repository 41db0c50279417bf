import type { Tokens } from "../../domain/facts.js";
import { sum } from "./statistics.js";

export interface Cost {
  readonly tokens: number;
  /** Members' turns that have no token count. */
  readonly unknownTurns: number;
}

interface Spending {
  readonly tokens?: Tokens | undefined;
  readonly facts: object;
}

/** False for a turn that an importer supplied because its source has none. */
export const wasSaid = ({ facts }: Spending): boolean => !("supplied" in facts && facts.supplied);

/** The cost of members' `turns` and of `others`, such as the chair's turns, which need not have called a model. */
export const costOf = (turns: readonly Spending[], others: readonly Spending[] = []): Cost => ({
  tokens: sum(
    [...turns, ...others],
    ({ tokens }) => (tokens?.input ?? 0) + (tokens?.output ?? 0) + (tokens?.thinking ?? 0),
  ),
  unknownTurns: sum(
    turns,
    (turn) => wasSaid(turn) && (turn.tokens?.input ?? turn.tokens?.output ?? turn.tokens?.thinking) === undefined,
  ),
});

export const totalCost = (costs: readonly Cost[]): Cost => ({
  tokens: sum(costs, ({ tokens }) => tokens),
  unknownTurns: sum(costs, ({ unknownTurns }) => unknownTurns),
});

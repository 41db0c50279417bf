import type { SkipFacts, Tokens } from "../facts.js";
import { kinOf } from "../families.js";
import type { Terms } from "../terms.js";
import { seatedIds } from "../thread.js";
import type { Brief, CrossModel } from "./schemas.js";
import type { Council } from "./standing.js";

type Facts = CrossModel["brief"];

export function budgetOf(brief: Brief, { files }: Terms, signsOff: boolean): Facts["budget"] {
  const { tokenBudget, tokensPerTurn, question, context } = brief;
  if (tokenBudget == null) return undefined;
  const attached = (files ?? []).reduce((sum, { text }) => sum + text.length, context?.length ?? 0);
  return {
    tokens: tokenBudget,
    perTurn: tokensPerTurn ?? 2000 + (question.length + attached) / 4,
    signOff: signsOff || undefined,
  };
}

/** The estimate for some rounds, the chair's turn and any sign-off. */
const estimate = ({ perTurn, signOff }: NonNullable<Facts["budget"]>, seats: number, rounds: number): number =>
  perTurn * (seats * (signOff ? rounds + 1 : rounds) + 1);

/** The cuts that bring a new council within its budget, or nothing if no council fits. */
export function cutsToFit({ roster, maxRounds, budget }: Facts): SkipFacts[] | undefined {
  if (!budget) return [];
  const seats = [...roster];
  const dropped: SkipFacts[] = [];
  let rounds = maxRounds;
  while (estimate(budget, seats.length, rounds) > budget.tokens) {
    if (rounds > 2 || (rounds === 2 && seats.length === 2)) {
      rounds--;
    } else if (seats.length > 2) {
      const kin = seats.map(kinOf);
      const lastRepeat = kin.findLastIndex((name, place) => kin.indexOf(name) < place);
      // With no repeat the index is -1, which takes the last seat.
      dropped.push({ scope: "member", reason: "budget", member: seats.splice(lastRepeat, 1)[0]?.id });
    } else {
      return undefined;
    }
  }
  return rounds < maxRounds ? [{ scope: "cap", reason: "budget", maxRounds: rounds }, ...dropped] : dropped;
}

const knownCost = (tokens: Tokens | undefined): number =>
  (tokens?.input ?? 0) + (tokens?.output ?? 0) + (tokens?.thinking ?? 0);

export function affordsAnotherRound(thread: Council): boolean {
  const { budget } = thread.brief;
  if (!budget) return true;
  let spent = 0;
  for (const { tokens } of [...thread.proposals, ...thread.critiques, ...thread.syntheses]) {
    // A missing count is unknown, not zero, so such a turn costs at least the estimate.
    const complete = tokens?.input !== undefined && tokens.output !== undefined;
    spent += Math.max(knownCost(tokens), complete ? 0 : budget.perTurn);
  }
  for (const { tokens } of [...thread.skips, ...thread.halts]) spent += knownCost(tokens);
  return spent + estimate(budget, seatedIds(thread).length, 1) <= budget.tokens;
}

import type { CrossModel } from "../../domain/cross-model/schemas.js";
import type { LedgerEvent } from "../../domain/facts.js";
import type { Data } from "../../domain/vocabulary.js";

const worded = (position: number | null): string | null => (position === null ? null : `answer ${position}`);

function brief({ roster, options, maxRounds, budget }: CrossModel["brief"]): Data {
  return {
    question: "erased",
    modelBindings: roster,
    options: options > 0 ? Array.from({ length: options }, (_, position) => worded(position)) : undefined,
    maxRounds,
    tokenBudget: budget?.tokens,
    tokensPerTurn: budget?.perTurn,
  };
}

function synthesis(facts: CrossModel["synthesis"]): Data {
  const { source, convergence, dissenters, confidence, membersConfidence, final } = facts;
  // A confidence equal to the members' is taken to be the default, which the chair left to the engine.
  const own = { final, confidence: confidence === membersConfidence ? undefined : confidence };
  if (source === "computed") return own;
  return { ...own, convergence, decision: "erased", minorityReport: { raisedBy: dissenters } };
}

function payloadOf({ kind, facts }: { kind: LedgerEvent["kind"]; facts: Data }): Data {
  const { position, confidence, changed, dissents } = facts as CrossModel["critique"];
  switch (kind) {
    case "council_convened":
      return brief(facts as CrossModel["brief"]);
    case "council_proposal":
      return { answer: worded(position), confidence };
    case "council_critique":
      return {
        revisedAnswer: worded(position),
        confidence,
        changedMind: changed,
        residualDissent: dissents ? "erased" : null,
      };
    case "council_synthesis":
      return synthesis(facts as CrossModel["synthesis"]);
    default:
      return { scope: facts.scope, reason: facts.reason, member: facts.member };
  }
}

/** An erased cross-model thread with made-up words, from which the decider establishes the same facts. */
export const withStandIns = (events: readonly LedgerEvent[]): LedgerEvent[] =>
  events.map((event) => ({ ...event, data: payloadOf(event) }));

import type { Assessment, Backers, Backing, Support } from "../protocol.js";
import { isMostOf, median, membersConfidence } from "../support.js";
import { memberIds, seatWasLost, underRules1 } from "../thread.js";
import { ENGINE } from "../vocabulary.js";
import { scoreOf } from "./learned-gate.js";
import type { CrossModel } from "./schemas.js";
import { type Council, hasMajority, isDecisive, standings } from "./standing.js";

type Facts = CrossModel["synthesis"];
type Found = Pick<Facts, "convergence" | "dissenters">;
type Confidence = Pick<Facts, "confidence" | "membersConfidence" | "chairConfidence">;

export const majorityOf = (thread: Council, { dissenters }: Found): Backers =>
  new Map(
    standings(thread).flatMap(({ actor, facts }) => (dissenters.includes(actor) ? [] : [[actor, facts.confidence]])),
  );

/** The lower of the chair's and the members'. */
export function confidenceOf({ convergence }: Found, chairs: number | undefined, support: Support): Confidence {
  const members = convergence === "unknown" ? null : membersConfidence(support);
  const confidence = convergence === "unknown" ? (chairs ?? null) : members && Math.min(members, chairs ?? 1);
  return { confidence, membersConfidence: members, chairConfidence: chairs };
}

/** Rules 1 counted only those who answered, and let the chair's confidence stand in for theirs. */
export function confidenceUnderRules1(thread: Council, found: Found, chairs: number | undefined): Confidence {
  const values = standings(thread).map(({ actor, facts }) => (found.dissenters.includes(actor) ? 0 : facts.confidence));
  const members = found.convergence === "unknown" || values.includes(null) ? null : median(values as number[]);
  return { confidence: chairs ?? members, membersConfidence: members };
}

function chairsFinding(thread: Council): Facts {
  const { convergence, source, position, dissenters, confidence, membersConfidence, chairConfidence, verbatim, final } =
    (thread.syntheses.at(-1) as Council["syntheses"][number]).facts;
  return { convergence, source, position, dissenters, confidence, membersConfidence, chairConfidence, verbatim, final };
}

export function backing(thread: Council): Backing {
  const facts = chairsFinding(thread);
  const isOwnWord = thread.brief.options > 0 || facts.verbatim;
  return { backers: majorityOf(thread, facts), signers: isOwnWord ? [] : memberIds(thread) };
}

/** After a sign-off, the agreement is what the members said it is. */
function asSigned(thread: Council, facts: Facts, support: Support): Facts {
  const { roster, backers } = support;
  const found: Found = {
    convergence:
      backers.size === roster.length ? "unanimous" : isMostOf(roster, backers.size) ? "majority" : "no-consensus",
    dissenters: standings(thread).flatMap(({ actor }) => (backers.has(actor) ? [] : [actor])),
  };
  return { ...facts, ...found, ...confidenceOf(found, facts.chairConfidence, support), source: "signed" };
}

export function assess(thread: Council, support: Support): Assessment<CrossModel> {
  const { adoptAt, escalateBelow, strongShare, gate } = thread.brief.policy;
  const chairs = chairsFinding(thread);
  const facts = support.signed ? asSigned(thread, chairs, support) : chairs;
  const { convergence, confidence } = facts;
  const turns = standings(thread);
  const majority = turns.filter(({ actor }) => !facts.dissenters.includes(actor));
  const rules1 = underRules1(thread);
  const share = rules1 ? majority.length / turns.length : support.backers.size / support.roster.length;
  const below = (value: number | null, threshold: number): boolean => value !== null && value < threshold;
  const low = below(facts.chairConfidence ?? confidence, escalateBelow);
  const score = scoreOf(thread, facts);
  const stoppedEarly = thread.skips.some(({ actor, facts }) => actor === ENGINE && facts.reason === "early-stop");
  return {
    hasDecision: isDecisive(chairs.convergence),
    position: facts.position,
    facts: support.signed ? facts : undefined,
    escalate: {
      "no-quorum": turns.length < 2,
      split: convergence === "split",
      "no-consensus": convergence === "no-consensus",
      "not-assessed": chairs.convergence === "unknown",
      uncalibrated: gate !== undefined && !gate.weights,
      "low-estimate": gate !== undefined && score !== undefined && score < gate.threshold,
      "unknown-confidence": confidence === null && (!gate || escalateBelow > 0),
      "low-confidence": low,
      "members-unsure": hasMajority(convergence) && !low && below(facts.membersConfidence, escalateBelow),
      unsettled: !rules1 && !facts.final,
    },
    flag: {
      "moderate-confidence": below(confidence, adoptAt),
      "weak-majority": share < strongShare,
      "seat-lost": seatWasLost(thread),
      "no-critique": thread.critiques.length === 0 && !stoppedEarly,
      "residual-dissent": chairs.source === "declared" && majority.some(({ facts }) => facts.dissents),
    },
  };
}

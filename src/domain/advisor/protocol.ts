import { objectOf } from "../asked.js";
import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { Step } from "../facts.js";
import { namedFields } from "../prompts/named-fields.js";
import type { Assessment, Backing, OpenThread, Protocol, Sequel, Support } from "../protocol.js";
import { membersAreUnsure } from "../support.js";
import { chairStep, memberIds, roundWasSkipped, seatWasLost, underRules1 } from "../thread.js";
import type { Data } from "../vocabulary.js";
import { type Council, lostFallback, relayedTo, resumableRun, seatedAmong, shownId, withoutPeers } from "./claims.js";
import { convene } from "./convene.js";
import { reportFields } from "./reply-fields.js";
import type { Advisor } from "./schemas.js";
import * as schemas from "./schemas.js";
import { synthesize } from "./synthesis.js";
import { assign, shownBrief, toSign } from "./tasks.js";

const LONG_REPORT_WORDS = 750;

function propose(_sitting: OpenThread<Advisor>, _advisor: string, data: Data): Advisor["proposal"] {
  const { confidence, runId } = checked(schemas.proposalSchema, data);
  let words = 0;
  namedFields(objectOf(reportFields), data, (text) => {
    words += text.match(/\S+/g)?.length ?? 0;
    return text;
  });
  return { level: confidence?.level, long: words > LONG_REPORT_WORDS, runId: runId ?? undefined };
}

function critique({ thread, transcript }: OpenThread<Advisor>, advisor: string, data: Data): Advisor["critique"] {
  const { responses, recommendationChanged, runId, freshContext } = checked(schemas.critiqueSchema, data);
  const relayed = relayedTo(thread, transcript, advisor);
  const withhold = withoutPeers(thread, transcript, advisor);
  const mismatch = (): never => {
    const ids = listed(relayed.map((claim) => quoted(shownId(claim, withhold))));
    return refuse(
      "CLAIMS_MISMATCH",
      `Give exactly one response for each of these claims, and no other: ${ids}.`,
      "data.responses",
    );
  };
  const answered = (responses ?? []).map(({ claimId, disposition }) => {
    const { facts } =
      relayed.find((claim) => claimId === claim.words.id || claimId === shownId(claim, withhold)) ?? mismatch();
    return { claim: facts.claim, disposition };
  });
  if (answered.length !== relayed.length || new Set(answered.map(({ claim }) => claim)).size !== relayed.length)
    mismatch();
  return {
    responses: answered,
    changed: recommendationChanged?.changed,
    freshContext: freshContext === true || resumableRun(thread, advisor) === undefined,
    runId: runId ?? undefined,
  };
}

function afterMembers(thread: Council, { round, stage }: Step): Sequel {
  const mayRelay =
    stage !== "memo" &&
    round < thread.brief.maxPasses &&
    thread.proposals.length >= 2 &&
    !roundWasSkipped(thread) &&
    !lostFallback(thread);
  return { opens: chairStep(round, mayRelay ? "matrix" : "memo") };
}

function afterChair(thread: Council, { round }: Step): Sequel {
  const { matrix, memo } = thread.syntheses.at(-1)?.facts ?? {};
  if (!memo) {
    const actors = seatedAmong(thread, matrix?.claims.flatMap(({ relayTo }) => relayTo) ?? []);
    return { opens: actors.length > 0 ? { type: "critique", round: round + 1, actors } : chairStep(round, "memo") };
  }
  return { ends: true };
}

/** The memo is the chair's text, so it speaks for no advisor who has not signed it. */
const backing = (thread: Council): Backing => ({
  backers: new Map(thread.proposals.map(({ actor }) => [actor, null])),
  signers: memberIds(thread),
});

function assess(thread: Council, support: Support): Assessment<Advisor> {
  const { level, ownerDecisions = 0, degraded = false } = thread.syntheses.at(-1)?.facts.memo ?? {};
  const unsettled = { "owner-decisions": ownerDecisions > 0, degraded };
  return {
    hasDecision: true,
    escalate: {
      "low-confidence": level === "low",
      ...(!underRules1(thread) && {
        ...unsettled,
        "members-unsure": support.signed && membersAreUnsure(thread, support),
      }),
    },
    flag: { "moderate-confidence": level === "medium", ...unsettled, "seat-lost": seatWasLost(thread) },
  };
}

export const advisor: Protocol<Advisor> = {
  schemas,
  rosterField: "advisors",
  convene,
  propose,
  critique,
  synthesize,
  afterMembers,
  afterChair,
  gate: { backing, assess, toSign },
  shownBrief,
  assign: (open) => (actor) => assign(open, actor),
};

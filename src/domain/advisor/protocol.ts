import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { Step } from "../facts.js";
import { namedFields } from "../named-fields.js";
import { gateFrom, type Protocol, type Sequel, type Sitting } from "../protocol.js";
import { chairStep, roundWasSkipped, seatWasLost } from "../thread.js";
import type { Data } from "../vocabulary.js";
import { type Council, lostFallback, relayedTo, resumableRun, seatedAmong, shownId, withoutPeers } from "./claims.js";
import { convene } from "./convene.js";
import type { Advisor } from "./schemas.js";
import * as schemas from "./schemas.js";
import { synthesize } from "./synthesis.js";
import { assign } from "./tasks.js";

const LONG_REPORT_WORDS = 750;

function propose(_sitting: Sitting<Advisor>, _advisor: string, data: Data): Advisor["proposal"] {
  const { confidence, runId } = checked(schemas.proposalSchema, data);
  let words = 0;
  namedFields(schemas.reportSchema, data, (text) => {
    words += text.match(/\S+/g)?.length ?? 0;
    return text;
  });
  return { level: confidence.level, long: words > LONG_REPORT_WORDS, runId: runId ?? undefined };
}

function critique({ thread, transcript }: Sitting<Advisor>, advisor: string, data: Data): Advisor["critique"] {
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
    changed: recommendationChanged.changed,
    freshContext: freshContext === true || resumableRun(thread, advisor) === undefined,
    runId: runId ?? undefined,
  };
}

function afterMembers(thread: Council, { round, stage }: Step): Sequel<Advisor> {
  const mayRelay =
    stage !== "memo" &&
    round < thread.brief.maxPasses &&
    thread.proposals.length >= 2 &&
    !roundWasSkipped(thread) &&
    !lostFallback(thread);
  return { opens: chairStep(round, mayRelay ? "matrix" : "memo") };
}

function afterChair(thread: Council, { round }: Step): Sequel<Advisor> {
  const { matrix, memo } = thread.syntheses.at(-1)?.facts ?? {};
  if (!memo) {
    const actors = seatedAmong(thread, matrix?.claims.flatMap(({ relayTo }) => relayTo) ?? []);
    return { opens: actors.length > 0 ? { type: "critique", round: round + 1, actors } : chairStep(round, "memo") };
  }
  const gate = gateFrom(
    { "low-confidence": memo.level === "low" },
    {
      "moderate-confidence": memo.level === "medium",
      "owner-decisions": memo.ownerDecisions > 0,
      degraded: memo.degraded,
      "seat-lost": seatWasLost(thread),
    },
  );
  return { closes: { gate, hasDecision: true } };
}

export const advisor: Protocol<Advisor> = {
  schemas,
  convene,
  propose,
  critique,
  synthesize,
  afterMembers,
  afterChair,
  assign: (sitting) => (actor) => assign(sitting, actor),
};

import { checked } from "../check.js";
import { listed, quoted, refuse } from "../errors.js";
import type { Step } from "../facts.js";
import type { Assessment, Backing, OpenThread, Protocol, Sequel, Support } from "../protocol.js";
import { membersAreUnsure } from "../support.js";
import { chairStep, isSeated, memberIds, roundWasSkipped, seatWasLost } from "../thread.js";
import { type Data, MAX_COMMAND_BYTES } from "../vocabulary.js";
import { convene, settingsOf } from "./convene.js";
import { foldBack } from "./fold-back.js";
import { ADVERSARY_STAGE, adversaryReview, type Council, lastReviews, objectionsFor, openFixes } from "./items.js";
import type { Response, Specialist } from "./schemas.js";
import * as schemas from "./schemas.js";
import { assign, shownBrief, toSign } from "./tasks.js";

function cooperate(
  thread: Council,
  specialist: string,
  addresses: Response["addresses"],
): Specialist["critique"]["addresses"] {
  const objections = new Set(objectionsFor(thread, specialist).map(({ id }) => id));
  if (objections.size === 0) return [];
  const stray = addresses?.find(({ id }) => !objections.has(id));
  if (!addresses?.length || stray) {
    const fault = stray ? `${quoted(stray.id)} is not a peer's must_fix. ` : "";
    refuse("COOPERATION_REQUIRED", `${fault}Address at least one of ${listed([...objections])}.`, "data.addresses");
  }
  return addresses.map(({ id, stance }) => ({ id, stance }));
}

function propose({ thread, step }: OpenThread<Specialist>, specialist: string, data: Data): Specialist["proposal"] {
  const { verdict, confidence, must_fix, suggestions, escalate, addresses } = checked(schemas.proposalSchema, data);
  // The owner must be able to name every item of two rounds in one command, beside the artifact.
  const most = Math.floor(MAX_COMMAND_BYTES / 4 / thread.brief.roster.length / (specialist.length + 48));
  if ((must_fix?.length ?? 0) + (suggestions?.length ?? 0) > most) {
    refuse(
      "TOO_LARGE",
      `A review in this council may have ${most} items. Keep those that matter most.`,
      "data.suggestions",
    );
  }
  const owesCooperation = step.round === 2 && step.stage !== ADVERSARY_STAGE;
  return {
    verdict,
    confidence: confidence ?? null,
    fixes: must_fix?.length ?? 0,
    suggestions: suggestions?.length ?? 0,
    escalate: escalate ?? false,
    addresses: owesCooperation ? cooperate(thread, specialist, addresses) : [],
  };
}

const critique = ({ thread }: OpenThread<Specialist>, specialist: string, data: Data): Specialist["critique"] => ({
  addresses: cooperate(thread, specialist, checked(schemas.critiqueSchema, data).addresses),
});

const seatedSpecialists = (thread: Council): string[] =>
  thread.brief.roster.filter(({ id, adversary }) => !adversary && isSeated(thread, id)).map(({ id }) => id);

function backing(thread: Council): Backing {
  const revised = thread.syntheses.findLast(({ facts }) => facts.foldBack?.changed)?.seq ?? 0;
  const last = new Map(thread.proposals.map((review) => [review.actor, review]));
  const passedIt = (member: string): boolean => {
    const review = last.get(member);
    return review !== undefined && review.seq > revised && review.facts.verdict === "pass" && review.facts.fixes === 0;
  };
  return {
    backers: new Map([...last].map(([member, { facts }]) => [member, facts.confidence])),
    signers: memberIds(thread).filter((member) => !passedIt(member)),
    needsAll: true,
  };
}

function assess(thread: Council, support: Support): Assessment<Specialist> {
  const failing = lastReviews(thread).filter(({ facts }) => facts.verdict === "fail");
  const lastLook = adversaryReview(thread)?.facts;
  return {
    hasDecision: true,
    escalate: {
      "open-must-fix": openFixes(thread).length > 0,
      strategic: thread.brief.strategic,
      "specialist-escalated": thread.proposals.some(({ facts }) => facts.escalate),
      // A pass that still names a blocker is no pass.
      adversary:
        thread.brief.roster.some(({ adversary }) => adversary) &&
        !(lastLook?.verdict === "pass" && lastLook.fixes === 0),
      failed: failing.some(({ facts }) => facts.fixes === 0),
      "members-unsure": membersAreUnsure(thread, support),
    },
    flag: { "seat-lost": seatWasLost(thread), "unreviewed-fix": failing.length > 0 && !support.signed },
  };
}

function afterMembers(thread: Council, { type, round, stage }: Step): Sequel {
  if (stage === ADVERSARY_STAGE || thread.brief.coordination === "independent") return { ends: true };
  const mayCooperate = type === "propose" && round === 1 && !roundWasSkipped(thread);
  const actors = mayCooperate ? seatedSpecialists(thread).filter((id) => objectionsFor(thread, id).length > 0) : [];
  return { opens: actors.length > 0 ? { type: "critique", round, actors } : chairStep(round) };
}

function afterChair(thread: Council, { round }: Step): Sequel {
  const actors = seatedSpecialists(thread);
  const needsReview = thread.syntheses.at(-1)?.facts.foldBack?.material && openFixes(thread).length > 0;
  if (round === 1 && needsReview && !roundWasSkipped(thread) && actors.length > 0) {
    return { opens: { type: "propose", round: 2, actors } };
  }
  const adversary = thread.brief.roster.find((seat) => seat.adversary && isSeated(thread, seat.id));
  return adversary
    ? { opens: { type: "propose", round, stage: ADVERSARY_STAGE, actors: [adversary.id] } }
    : { ends: true };
}

export const specialist: Protocol<Specialist> = {
  // The engine closes some of these councils itself, with an empty synthesis.
  schemas: { ...schemas, synthesisSchema: schemas.synthesisSchema.partial() },
  rosterField: "specialists",
  convene,
  propose,
  critique,
  synthesize: foldBack,
  afterMembers,
  afterChair,
  gate: { backing, assess, toSign },
  shownBrief,
  assign: (open) => (actor) => assign(open, actor),
  settingsOf,
};

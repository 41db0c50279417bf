import {
  adversaryReview,
  appliedIds,
  type Council,
  currentArtifact,
  fixInWords,
  itemsOf,
  lastReviews,
  lensOf,
  objectionsFor,
  openFixes,
  type Review,
  reviewsOf,
  suggestionInWords,
  wasRejected,
} from "../../domain/specialist/items.js";
import type { Brief, FoldBack, Response } from "../../domain/specialist/schemas.js";
import { gateOf, said, type Transcript } from "../../domain/thread.js";
import { holding, membersOf, sharesModel } from "../members.js";
import type { Particulars } from "../projection.js";
import type { SpecialistFields } from "./schema.js";

type Consulted = SpecialistFields["consulted"][number];

function responseOf(transcript: Transcript, review: Review): NonNullable<SpecialistFields["adversary"]> {
  const { round, verdict, confidence, escalate } = review.facts;
  return {
    specialist: review.actor,
    round,
    verdict,
    confidence,
    escalate,
    must_fix: itemsOf(review, "fix").map((item) => fixInWords(transcript, item)),
    suggestions: itemsOf(review, "suggestion").map((item) => suggestionInWords(transcript, item)),
  };
}

function consultedOf(thread: Council, transcript: Transcript, review: Review): Consulted {
  const engaging = review.facts.round === 1 ? thread.critiques.find(({ actor }) => actor === review.actor) : review;
  const words = said<Response>(transcript, engaging?.seq).addresses;
  const addresses = (engaging?.facts.addresses ?? []).map(({ id, stance }, place) => ({
    id,
    stance,
    response: words?.[place]?.response ?? null,
  }));
  const peersMayYetObject = thread.step?.type === "propose" && thread.syntheses.length === 0;
  const [cooperation = null] = holding({
    passed: addresses.length > 0,
    rejected: wasRejected(thread, review),
    waived:
      thread.brief.coordination === "independent" ||
      (!peersMayYetObject && objectionsFor(thread, review.actor).length === 0),
  }) as Consulted["cooperation"][];
  return { ...responseOf(transcript, review), cooperation, addresses };
}

/** Of the specialists' last words. One that gave none leaves it unknown. */
function lowestConfidence(thread: Council): number | null {
  const last = new Map(
    [...lastReviews(thread), ...thread.signOffs].map(({ actor, facts }) => [
      actor,
      "endorse" in facts && !facts.endorse ? 0 : facts.confidence,
    ]),
  );
  const values = [...last.values()];
  return values.includes(null) ? null : Math.min(...(values as number[]));
}

export function fields(thread: Council, transcript: Transcript): Particulars & SpecialistFields {
  const brief = said<Brief>(transcript, 0);
  const closed = gateOf(thread) !== undefined;
  const foldBacks = thread.syntheses.filter(({ facts }) => facts.foldBack);
  const written = foldBacks.map(({ seq }) => said<FoldBack>(transcript, seq));
  const applied = appliedIds(thread);
  const adversary = adversaryReview(thread);
  /** The last word on each item. */
  const latest = <Item extends { id: string }>(items: Item[]): Item[] | null =>
    transcript[0]?.data ? [...new Map(items.map((item) => [item.id, item])).values()] : null;
  const done = new Set(applied);

  return {
    question: brief.task ?? null,
    members: membersOf(thread).map((member) => ({ ...member, lens: lensOf(transcript, member.id) ?? null })),
    decision: closed ? "ship" : null,
    confidence: closed ? lowestConfidence(thread) : null,
    notes: holding({
      "disconfirming-assigned": thread.brief.lensAssigned,
      "artifact-unchanged": foldBacks.some(
        ({ facts }, place) => facts.foldBack?.reverted || (!facts.foldBack?.changed && written[place]?.applied?.length),
      ),
      "same-model": sharesModel(thread),
    }),
    owner: brief.owner ?? thread.brief.route?.owner ?? null,
    coordination: thread.brief.coordination,
    draft: brief.draft ?? null,
    artifact: currentArtifact(thread, transcript) ?? null,
    consulted: reviewsOf(thread).map((review) => consultedOf(thread, transcript, review)),
    adversary: adversary ? responseOf(transcript, adversary) : null,
    applied,
    deferred: latest(
      written
        .flatMap(({ deferred }) => deferred ?? [])
        .flatMap(({ id, reason }) => (done.has(id) ? [] : [{ id, reason }])),
    ),
    conflicts: latest(
      written.flatMap(({ conflicts }) => conflicts ?? []).map(({ id, resolution }) => ({ id, resolution })),
    ),
    openMustFix: openFixes(thread).map(({ id }) => id),
  };
}

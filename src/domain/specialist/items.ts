import { type Convened, inRosterOrder, said, type Transcript, underRules1 } from "../thread.js";
import type { Brief, FoldBack, Response, Specialist } from "./schemas.js";

export type Council = Convened<Specialist>;
export type Review = Council["proposals"][number];

/** The stage of the last look that a high-stakes artifact gets, outside the rounds. */
export const ADVERSARY_STAGE = "adversary";

export interface Item {
  readonly id: string;
  readonly kind: "fix" | "suggestion";
  readonly review: Review;
  readonly place: number;
}

export const reviewsOf = (thread: Council): Review[] =>
  inRosterOrder(
    thread,
    thread.proposals.filter(({ facts }) => facts.stage !== ADVERSARY_STAGE),
  );

export const adversaryReview = (thread: Council): Review | undefined =>
  thread.proposals.find(({ facts }) => facts.stage === ADVERSARY_STAGE);

/** Each specialist's last word. */
export const lastReviews = (thread: Council): Review[] => [
  ...new Map(reviewsOf(thread).map((review) => [review.actor, review])).values(),
];

export const itemsOf = (review: Review, kind: Item["kind"]): Item[] =>
  Array.from({ length: kind === "fix" ? review.facts.fixes : review.facts.suggestions }, (_, place) => ({
    id: `${review.actor}/${review.facts.round}/${kind}-${place + 1}`,
    kind,
    review,
    place,
  }));

/** An item with its words, which are `null` after erasure. */
export function fixInWords(
  transcript: Transcript,
  { id, review, place }: Item,
): Record<"issue" | "why" | "evidence", string | null> & { id: string } {
  const fix = said<Response>(transcript, review.seq).must_fix?.[place];
  return { id, issue: fix?.issue ?? null, why: fix?.why ?? null, evidence: fix?.evidence ?? null };
}

export function suggestionInWords(
  transcript: Transcript,
  { id, review, place }: Item,
): Record<"change" | "impact", string | null> & { id: string } {
  const suggestion = said<Response>(transcript, review.seq).suggestions?.[place];
  return { id, change: suggestion?.change ?? null, impact: suggestion?.impact ?? null };
}

/** The peers' first-round `must_fix` items, of which a specialist must address one. */
export const objectionsFor = (thread: Council, specialist: string): Item[] =>
  reviewsOf(thread)
    .filter(({ actor, facts }) => facts.round === 1 && actor !== specialist)
    .flatMap((review) => itemsOf(review, "fix"));

/** It owed the cooperation step and a skip cut it off. */
export const wasRejected = (thread: Council, { actor, seq, facts }: Review): boolean =>
  facts.round === 1 &&
  thread.skips.some(
    (skip) =>
      skip.seq > seq && skip.seq < (thread.syntheses[0]?.seq ?? thread.length) && skip.facts.cutOff?.includes(actor),
  );

export function appliedIds(thread: Council): string[] {
  const ids = thread.syntheses.flatMap(({ facts }) => facts.foldBack?.applied ?? []);
  // Going back to the draft undoes whatever was asked of the draft, whichever fold-back claimed it.
  const reverted = thread.syntheses.some(({ facts }) => facts.foldBack?.reverted);
  return reverted ? ids.filter((id) => !/\/1\/[a-z]+-\d+$/.test(id)) : ids;
}

export function openFixes(thread: Council): Item[] {
  const applied = new Set(appliedIds(thread));
  return reviewsOf(thread)
    .flatMap((review) => itemsOf(review, "fix"))
    .filter(({ id }) => !applied.has(id));
}

/** What a round's fold-back must apply or defer. */
export function dueItems(thread: Council, round: number): Item[] {
  const heard = reviewsOf(thread).filter((review) => review.facts.round === round && !wasRejected(thread, review));
  return [...openFixes(thread), ...heard.flatMap((review) => itemsOf(review, "suggestion"))];
}

export const disputedIds = (thread: Council): Set<string> =>
  new Set(
    [...thread.critiques, ...thread.proposals].flatMap(({ facts }) =>
      facts.addresses.filter(({ stance }) => stance === "disagree").map(({ id }) => id),
    ),
  );

/** A fold-back that changes only line ends or outer spaces leaves the very text that was reviewed. */
export function currentArtifact(thread: Council, transcript: Transcript): string | undefined {
  const latest = thread.syntheses.findLast(({ facts }) =>
    underRules1(thread) ? facts.foldBack : facts.foldBack?.changed,
  );
  return said<FoldBack>(transcript, latest?.seq).artifact ?? said<Brief>(transcript, 0).draft;
}

export function lensOf(transcript: Transcript, specialist: string): string | undefined {
  const seats = said<Brief>(transcript, 0).specialists ?? [];
  return seats.flatMap((seat) => (typeof seat !== "string" && seat.id === specialist ? (seat.lens ?? []) : []))[0];
}

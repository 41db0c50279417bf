import { type JsonSchema, listKeyedBy, objectOf, oneOf } from "../asked.js";
import { namedFields } from "../prompts/named-fields.js";
import type { OpenThread } from "../protocol.js";
import type { Assignment } from "../task.js";
import { inRosterOrder, said, type Transcript } from "../thread.js";
import {
  ADVERSARY_STAGE,
  appliedIds,
  currentArtifact,
  disputedIds,
  dueItems,
  fixInWords,
  type Item,
  itemsOf,
  lastReviews,
  lensOf,
  objectionsFor,
  type Review,
  reviewsOf,
  suggestionInWords,
} from "./items.js";
import { addressesField, foldBackFields, reviewFields } from "./reply-fields.js";
import type { Brief, FoldBack, Response, Specialist } from "./schemas.js";

type Open = OpenThread<Specialist>;

const reviewsIn = (items: readonly Item[]): Review[] => items.map(({ review }) => review);

const HOW_TO_REVIEW = [
  "Put in must_fix only what has to block shipping, each with why it matters and your evidence. Put other improvements in suggestions.",
  "Your verdict is pass if it can ship as it is, needs-work if it can ship once fixed, and fail if it is unsound. Set escalate only if a person must decide.",
];
const HOW_TO_ADDRESS =
  'In addresses, take at least one of your peers\' "objections", by its id, and agree with it, disagree with it or refine it. Give a reason from your own domain; a bare nod adds nothing.';

const itemInWords = ({ transcript }: Open, item: Item): Record<string, unknown> => ({
  ...(item.kind === "fix" ? fixInWords(transcript, item) : suggestionInWords(transcript, item)),
  specialist: item.review.actor,
});

const addressing = (objections: readonly Item[]): JsonSchema => ({
  ...listKeyedBy(
    addressesField,
    "id",
    objections.map(({ id }) => id),
  ),
  minItems: 1,
});

function seatOf(
  { thread, transcript }: Open,
  specialist: string,
): { specialist: string; lens: string; disconfirming: boolean } {
  const disconfirming = thread.brief.roster.some((seat) => seat.id === specialist && seat.disconfirming);
  return { specialist, lens: lensOf(transcript, specialist) ?? specialist, disconfirming };
}

function review(open: Open, specialist: string): Assignment {
  const { thread, transcript, step } = open;
  const seat = seatOf(open, specialist);
  const objections = step.round === 2 ? objectionsFor(thread, specialist) : [];
  const ownFixes = reviewsOf(thread)
    .filter(({ actor, facts }) => actor === specialist && facts.round === 1)
    .flatMap((first) => itemsOf(first, "fix"));
  const applied = new Set(appliedIds(thread));
  const revision = step.round === 2 && {
    artifact: currentArtifact(thread, transcript),
    deferred: (said<FoldBack>(transcript, thread.syntheses[0]?.seq).deferred ?? []).map(({ id, reason }) => ({
      id,
      reason,
    })),
    ownFixes: ownFixes.map((item) => ({ ...fixInWords(transcript, item), applied: applied.has(item.id) })),
    objections: objections.map((item) => itemInWords(open, item)),
  };
  return {
    material: { ...seat, ...revision },
    drewOn: revision ? [thread.syntheses.at(-1), ...reviewsIn([...ownFixes, ...objections])] : [],
    instructions: [
      revision
        ? 'You are a specialist, and the owner has revised the draft. Review the new "artifact" in the material through your "lens". Check each of your "ownFixes" that the owner calls applied, and raise it again if it is not met. The others stay open, so do not repeat them.'
        : 'You are a specialist. Review the draft in the brief through the "lens" in the material, and leave other domains to your peers. You advise; the owner decides.',
      seat.disconfirming &&
        "Yours is the disconfirming lens: also make the strongest case against the draft, and say what would show it to be wrong.",
      ...HOW_TO_REVIEW,
      objections.length > 0 && HOW_TO_ADDRESS,
    ],
    schema: objectOf({ ...reviewFields, ...(objections.length > 0 && { addresses: addressing(objections) }) }),
  };
}

function lastLook({ thread, transcript }: Open): Assignment {
  return {
    material: { artifact: currentArtifact(thread, transcript) },
    drewOn: [thread.syntheses.at(-1)],
    instructions: [
      'You are the adversary, the last check on high-stakes work. Try to break the final "artifact" in the material: false claims, legal or safety risks, and whatever would do harm once it ships.',
      ...HOW_TO_REVIEW,
      "Anything but a pass with no must_fix sends it to a person.",
    ],
    schema: objectOf(reviewFields),
  };
}

function cooperation(open: Open, specialist: string): Assignment {
  const objections = objectionsFor(open.thread, specialist);
  return {
    material: { ...seatOf(open, specialist), objections: objections.map((item) => itemInWords(open, item)) },
    drewOn: reviewsIn(objections),
    instructions: [
      "You are a specialist who has reviewed the draft in the brief. The material holds what your peers say must be fixed.",
      HOW_TO_ADDRESS,
    ],
    schema: objectOf({ addresses: addressing(objections) }),
  };
}

function foldBack(open: Open): Assignment {
  const { thread, transcript, step } = open;
  const due = dueItems(thread, step.round);
  const ids = due.map(({ id }) => id);
  const disputed = disputedIds(thread);
  const needResolution = ids.filter((id) => disputed.has(id));
  const engaging = inRosterOrder(thread, [...thread.critiques, ...thread.proposals]).filter(
    ({ facts }) => facts.addresses.length > 0,
  );
  const stances = engaging.flatMap(({ actor, seq }) =>
    (said<Response>(transcript, seq).addresses ?? []).map(({ id, stance, response }) => ({
      specialist: actor,
      id,
      stance,
      response,
    })),
  );
  const fields = foldBackFields;
  return {
    material: {
      artifact: step.round === 2 ? currentArtifact(thread, transcript) : undefined,
      verdicts: lastReviews(thread).map(({ actor, facts }) => ({
        specialist: actor,
        verdict: facts.verdict,
        confidence: facts.confidence,
      })),
      items: due.map((item) => ({
        kind: item.kind === "fix" ? "must_fix" : "suggestion",
        ...itemInWords(open, item),
      })),
      stances,
      needResolution,
    },
    drewOn: [thread.syntheses.at(-1), ...lastReviews(thread), ...reviewsIn(due), ...engaging],
    instructions: [
      `You own this work. Revise the ${step.round === 2 ? '"artifact" in the material' : "draft in the brief"} in the light of the specialists' "items", and return its whole text as artifact.`,
      "Account for every item exactly once: put its id in applied if your text now meets it, or in deferred with your reason. A deferred must_fix stays open and sends the work to a person, so never claim one that you did not apply.",
      needResolution.length > 0 &&
        'Specialists disagree over the items in "needResolution". Give each a resolution in conflicts.',
      "Set materiallyChanged if the substance changed, and not only the wording.",
    ],
    schema: objectOf({
      ...fields,
      applied:
        ids.length > 0 ? { ...fields.applied, items: oneOf(undefined, ids) } : { ...fields.applied, maxItems: 0 },
      deferred: listKeyedBy(fields.deferred, "id", ids),
      conflicts: listKeyedBy(fields.conflicts, "id", needResolution),
    }),
  };
}

export function shownBrief(transcript: Transcript): Record<string, unknown> {
  const { task, context, draft } = said<Brief>(transcript, 0);
  return { task, context: context ?? undefined, draft };
}

export function assign(open: Open, actor: string): Assignment {
  const { type, stage } = open.step;
  if (type === "synthesize") return foldBack(open);
  if (type === "critique") return cooperation(open, actor);
  return stage === ADVERSARY_STAGE ? lastLook(open) : review(open, actor);
}

export function toSign(open: Open, specialist: string): Pick<Assignment, "material" | "drewOn"> {
  const { thread, transcript } = open;
  const own = thread.proposals.findLast(({ actor }) => actor === specialist);
  return {
    material: {
      lens: seatOf(open, specialist).lens,
      text: currentArtifact(thread, transcript),
      own: namedFields(objectOf(reviewFields), said(transcript, own?.seq)),
    },
    drewOn: [thread.syntheses.at(-1), own],
  };
}

import { askedFields, type JsonSchema, listKeyedBy, objectOf, oneOf } from "../asked.js";
import type { Sitting } from "../protocol.js";
import type { Assignment } from "../task.js";
import { inRosterOrder, said } from "../thread.js";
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
  reviewsOf,
  suggestionInWords,
} from "./items.js";
import {
  type Brief,
  critiqueSchema,
  type FoldBack,
  proposalSchema,
  type Response,
  type Specialist,
  synthesisSchema,
} from "./schemas.js";

type Session = Sitting<Specialist>;
type Part = Omit<Assignment, "brief">;

const HOW_TO_REVIEW = [
  "Put in must_fix only what has to block shipping, each with why it matters and your evidence. Put other improvements in suggestions.",
  "Your verdict is pass if it can ship as it is, needs-work if it can ship once fixed, and fail if it is unsound. Set escalate only if a person must decide.",
];
const HOW_TO_ADDRESS =
  'In addresses, take at least one of your peers\' "objections", by its id, and agree with it, disagree with it or refine it. Give a reason from your own domain; a bare nod adds nothing.';

const itemInWords = ({ transcript }: Session, item: Item): Record<string, unknown> => ({
  ...(item.kind === "fix" ? fixInWords(transcript, item) : suggestionInWords(transcript, item)),
  specialist: item.review.actor,
});

const addressing = (field: JsonSchema, objections: readonly Item[]): JsonSchema => ({
  ...listKeyedBy(
    field,
    "id",
    objections.map(({ id }) => id),
  ),
  minItems: 1,
});

function seatOf(
  { thread, transcript }: Session,
  specialist: string,
): { specialist: string; lens: string; disconfirming: boolean } {
  const disconfirming = thread.brief.roster.some((seat) => seat.id === specialist && seat.disconfirming);
  return { specialist, lens: lensOf(transcript, specialist) ?? specialist, disconfirming };
}

function review(session: Session, specialist: string): Part {
  const { thread, transcript, step } = session;
  const seat = seatOf(session, specialist);
  const objections = step.round === 2 ? objectionsFor(thread, specialist) : [];
  const { addresses, ...fields } = askedFields(proposalSchema);
  const applied = new Set(appliedIds(thread));
  const revision = step.round === 2 && {
    artifact: currentArtifact(thread, transcript),
    deferred: (said<FoldBack>(transcript, thread.syntheses[0]?.seq).deferred ?? []).map(({ id, reason }) => ({
      id,
      reason,
    })),
    ownFixes: reviewsOf(thread)
      .filter(({ actor, facts }) => actor === specialist && facts.round === 1)
      .flatMap((first) => itemsOf(first, "fix"))
      .map((item) => ({ ...fixInWords(transcript, item), applied: applied.has(item.id) })),
    objections: objections.map((item) => itemInWords(session, item)),
  };
  return {
    material: { ...seat, ...revision },
    instructions: [
      revision
        ? 'You are a specialist, and the owner has revised the draft. Review the new "artifact" in the material through your "lens". Check each of your "ownFixes" that the owner calls applied, and raise it again if it is not met. The others stay open, so do not repeat them.'
        : 'You are a specialist. Review the draft in the brief through the "lens" in the material, and leave other domains to your peers. You advise; the owner decides.',
      seat.disconfirming &&
        "Yours is the disconfirming lens: also make the strongest case against the draft, and say what would show it to be wrong.",
      ...HOW_TO_REVIEW,
      objections.length > 0 && HOW_TO_ADDRESS,
    ],
    schema: objectOf({ ...fields, ...(objections.length > 0 && { addresses: addressing(addresses, objections) }) }),
  };
}

function lastLook({ thread, transcript }: Session): Part {
  const { addresses: _, ...fields } = askedFields(proposalSchema);
  return {
    material: { artifact: currentArtifact(thread, transcript) },
    instructions: [
      'You are the adversary, the last check on high-stakes work. Try to break the final "artifact" in the material: false claims, legal or safety risks, and whatever would do harm once it ships.',
      ...HOW_TO_REVIEW,
      "Anything but a pass with no must_fix sends it to a person.",
    ],
    schema: objectOf(fields),
  };
}

function cooperation(session: Session, specialist: string): Part {
  const objections = objectionsFor(session.thread, specialist);
  return {
    material: { ...seatOf(session, specialist), objections: objections.map((item) => itemInWords(session, item)) },
    instructions: [
      "You are a specialist who has reviewed the draft in the brief. The material holds what your peers say must be fixed.",
      HOW_TO_ADDRESS,
    ],
    schema: objectOf({ addresses: addressing(askedFields(critiqueSchema).addresses, objections) }),
  };
}

function foldBack(session: Session): Part {
  const { thread, transcript, step } = session;
  const due = dueItems(thread, step.round);
  const ids = due.map(({ id }) => id);
  const disputed = disputedIds(thread);
  const needResolution = ids.filter((id) => disputed.has(id));
  const stances = inRosterOrder(thread, [...thread.critiques, ...thread.proposals])
    .filter(({ facts }) => facts.addresses.length > 0)
    .flatMap(({ actor, seq }) =>
      (said<Response>(transcript, seq).addresses ?? []).map(({ id, stance, response }) => ({
        specialist: actor,
        id,
        stance,
        response,
      })),
    );
  const fields = askedFields(synthesisSchema);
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
        ...itemInWords(session, item),
      })),
      stances,
      needResolution,
    },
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

export function assign(session: Session, actor: string): Assignment {
  const { task, context, draft } = said<Brief>(session.transcript, 0);
  const brief = { task, context: context ?? undefined, draft };
  const { type, stage } = session.step;
  if (type === "synthesize") return { brief, ...foldBack(session) };
  if (type === "critique") return { brief, ...cooperation(session, actor) };
  return { brief, ...(stage === ADVERSARY_STAGE ? lastLook(session) : review(session, actor)) };
}

import { askedFields, listKeyedBy, objectOf, oneOf } from "../asked.js";
import { namedFields } from "../named-fields.js";
import type { Sitting } from "../protocol.js";
import type { Assignment } from "../task.js";
import { inRosterOrder, said, seatedIds } from "../thread.js";
import { latestClaims, pendingClaims, relayedTo, resumableRun, shownId, withoutPeers } from "./claims.js";
import {
  type Advisor,
  type Brief,
  claimSchema,
  feedbackSchema,
  type Matrix,
  matrixSchema,
  memoSchema,
  type Rejoinder,
  rejoinderSchema,
  reportSchema,
} from "./schemas.js";
import { MOST_RELAYED } from "./synthesis.js";

type Session = Sitting<Advisor>;
type Part = Omit<Assignment, "brief">;

const GROUND_RULES = "Stay read-only: change nothing. Start no other agent, and do not ask about any other advisor.";

const report = (): Part => ({
  material: {},
  instructions: [
    "You are an independent advisor. Report on the question in the brief, within its scope and apart from its non-goals.",
    "Inspect the evidence yourself, starting with any evidence targets. Cite only sources that you really consulted, and mark every assumption that you did not check as unverified.",
    GROUND_RULES,
    "Give one clear recommendation, and keep the whole report to about 600 words.",
  ],
  schema: objectOf(askedFields(reportSchema)),
});

function crossExamination({ thread, transcript }: Session, advisor: string): Part {
  const withhold = withoutPeers(thread, transcript, advisor);
  const claims = relayedTo(thread, transcript, advisor).map((claim) => {
    const { text = "", kind, why } = claim.words;
    return { id: shownId(claim, withhold), text: withhold(text), kind, why: withhold(why ?? "") };
  });
  const resume = resumableRun(thread, advisor);
  const earlier = thread.critiques.find(({ actor }) => actor === advisor);
  const own = resume
    ? {}
    : {
        report: namedFields(
          reportSchema,
          said(transcript, thread.proposals.find(({ actor }) => actor === advisor)?.seq),
        ),
        earlierResponses: earlier && namedFields(rejoinderSchema, said(transcript, earlier.seq)),
      };
  const fields = askedFields(rejoinderSchema);
  return {
    material: { raisedBy: "another advisor", claims, ...own },
    instructions: [
      `You are an advisor who has already reported on this question${resume ? "" : '; "report" in the material is what you wrote'}. The claims in the material come from another advisor.`,
      "Answer each claim once, by its id: accept it, reject it, refine it, or mark it owner-decision if evidence cannot settle it. Check the evidence yourself and cite it. Do not concede to be agreeable.",
      "Say whether your recommendation changed, and why. Put anything else that you found in outOfScopeFindings.",
      GROUND_RULES,
    ],
    schema: objectOf({
      ...fields,
      responses: listKeyedBy(
        fields.responses,
        "claimId",
        claims.map(({ id }) => id),
      ),
    }),
    extras: resume ? { resume } : { freshContext: true },
  };
}

function chairsMaterial({ thread, transcript }: Session): Record<string, unknown> {
  const stated = latestClaims(thread, transcript);
  return {
    reports: inRosterOrder(thread, thread.proposals).map(({ actor, seq }) => ({
      advisor: actor,
      report: namedFields(reportSchema, said(transcript, seq)),
    })),
    agreements: said<Matrix>(transcript, thread.syntheses.at(-1)?.seq).agreements ?? [],
    claims: stated.map(({ words }) => namedFields(claimSchema, words)),
    crossExamination: inRosterOrder(thread, thread.critiques).map(({ actor, seq, facts }) => ({
      advisor: actor,
      pass: facts.round,
      reply: namedFields(rejoinderSchema, {
        ...said(transcript, seq),
        // Under the chair's own ids, whatever the advisor was shown.
        responses: said<Rejoinder>(transcript, seq).responses?.map((response, place) => ({
          ...response,
          claimId: stated[facts.responses[place]?.claim ?? -1]?.words.id,
        })),
      }),
    })),
  };
}

function matrix(session: Session): Part {
  const claim = askedFields(claimSchema);
  const seated = seatedIds(session.thread);
  const relayTo =
    seated.length > 0 ? { ...claim.relayTo, items: oneOf(undefined, seated) } : { ...claim.relayTo, maxItems: 0 };
  const fields = askedFields(matrixSchema);
  return {
    material: chairsMaterial(session),
    instructions: [
      "You supervise these advisors, who cannot see each other's reports. Write the claim matrix: what they agree on, and each claim that is disputed, rests on conflicting evidence, lacks proof, is the owner's to decide, or is a risk.",
      "A claim is material if it could change the recommendation, and settleable if evidence can settle it.",
      `To have a claim cross-examined, name the advisors in relayTo and say why it matters. Relay only if some claim is both material and settleable, and at most ${MOST_RELAYED} claims to one advisor. With nothing relayed, your memo comes next.`,
      "Advisors read the id, text and why of what you relay, so name no advisor there.",
    ],
    schema: objectOf({ ...fields, claims: { ...fields.claims, items: objectOf({ ...claim, relayTo }) } }),
  };
}

function memo(session: Session): Part {
  const ids = latestClaims(session.thread, session.transcript).map(({ words }) => words.id ?? "");
  const { claimId, text, ...verdict } = askedFields(feedbackSchema);
  const fields = askedFields(memoSchema);
  const item = objectOf(ids.length > 0 ? { claimId: oneOf(claimId, ids), ...verdict } : { text, ...verdict });
  return {
    material: {
      ...chairsMaterial(session),
      unresolved: pendingClaims(session.thread, session.transcript).map(({ words }) => words.id),
    },
    instructions: [
      "You supervise these advisors. Write the closing memo for the owner: one recommendation, the reasons for it, and what would change it. Weigh the evidence; do not count heads.",
      ids.length > 0
        ? 'In feedback, accept or reject each claim that the evidence settled, with your reason. Leave out what it did not settle: any claim in "unresolved" that you do not answer goes to the owner as an open decision.'
        : "In feedback, say which of the advisors' points you accepted or rejected, and why.",
      "List in ownerDecisions any other choice that only the owner can make. Low confidence sends the decision to a person, so do not inflate it.",
    ],
    schema: objectOf({ ...fields, feedback: { ...fields.feedback, items: item } }),
  };
}

export function assign(session: Session, actor: string): Assignment {
  const { question, context, scope, nonGoals, evidenceTargets } = said<Brief>(session.transcript, 0);
  const brief = {
    question,
    context: context ?? undefined,
    scope: scope ?? undefined,
    nonGoals: nonGoals ?? [],
    evidenceTargets: evidenceTargets ?? [],
  };
  const { type, stage } = session.step;
  if (type === "synthesize") return { brief, ...(stage === "matrix" ? matrix(session) : memo(session)) };
  return { brief, ...(type === "propose" ? report() : crossExamination(session, actor)) };
}

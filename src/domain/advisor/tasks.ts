import { arrayOf, listKeyedBy, objectOf, oneOf, TEXT } from "../asked.js";
import { namedFields } from "../prompts/named-fields.js";
import type { OpenThread } from "../protocol.js";
import type { Assignment } from "../task.js";
import { inRosterOrder, type Mark, said, seatedIds, type Transcript, underPrompts1 } from "../thread.js";
import { latestClaims, pendingClaims, relayedTo, resumableRun, shownId, withoutPeers } from "./claims.js";
import { claimFields, matrixFields, memoFields, rejoinderFields, reportFields, verdictFields } from "./reply-fields.js";
import type { Advisor, Brief, Matrix, Memo, Rejoinder } from "./schemas.js";
import { MOST_RELAYED } from "./synthesis.js";

type Open = OpenThread<Advisor>;

const reportSchema = objectOf(reportFields);
const rejoinderSchema = objectOf(rejoinderFields);

const ownTurns = ({ thread }: Open, advisor: string): Mark<unknown>[] =>
  [...thread.proposals, ...thread.critiques].filter(({ actor }) => actor === advisor);

const GROUND_RULES = "Stay read-only: change nothing. Start no other agent, and do not ask about any other advisor.";

const report = ({ thread }: Open): Assignment => ({
  material: {},
  instructions: [
    `You are an independent advisor. Report on the question${underPrompts1(thread) ? " in the brief, within its" : ", within the brief's"} scope and apart from its non-goals.`,
    "Inspect the evidence yourself, starting with any evidence targets. Cite only sources that you really consulted, and mark every assumption that you did not check as unverified.",
    GROUND_RULES,
    "Give one clear recommendation, and keep the whole report to about 600 words.",
  ],
  schema: reportSchema,
});

function crossExamination(open: Open, advisor: string): Assignment {
  const { thread, transcript } = open;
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
  return {
    material: { raisedBy: "another advisor", claims, ...own },
    // Its own earlier turns are in its packet, or else in the run that it resumes.
    drewOn: [thread.syntheses.at(-1), ...ownTurns(open, advisor)],
    instructions: [
      `You are an advisor who has already reported on this question${resume ? "" : '; "report" in the material is what you wrote'}. The claims in the material come from another advisor.`,
      "Answer each claim once, by its id: accept it, reject it, refine it, or mark it owner-decision if evidence cannot settle it. Check the evidence yourself and cite it. Do not concede to be agreeable.",
      "Say whether your recommendation changed, and why. Put anything else that you found in outOfScopeFindings.",
      GROUND_RULES,
    ],
    schema: objectOf({
      ...rejoinderFields,
      responses: listKeyedBy(
        rejoinderFields.responses,
        "claimId",
        claims.map(({ id }) => id),
      ),
    }),
    extras: resume ? { resume } : { freshContext: true },
  };
}

function chairsMaterial({ thread, transcript }: Open): Record<string, unknown> {
  const stated = latestClaims(thread, transcript);
  return {
    reports: inRosterOrder(thread, thread.proposals).map(({ actor, seq }) => ({
      advisor: actor,
      report: namedFields(reportSchema, said(transcript, seq)),
    })),
    agreements: said<Matrix>(transcript, thread.syntheses.at(-1)?.seq).agreements ?? [],
    claims: stated.map(({ words }) => namedFields(objectOf(claimFields), words)),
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

function chairsSources({ thread: { proposals, critiques, syntheses } }: Open): Assignment["drewOn"] {
  const lastStatedIn = new Map(
    syntheses.flatMap((matrix) => (matrix.facts.matrix?.claims ?? []).map(({ claim }) => [claim, matrix] as const)),
  );
  return [...proposals, ...critiques, syntheses.at(-1), ...lastStatedIn.values()];
}

function matrix(open: Open): Assignment {
  const claim = claimFields;
  const seated = seatedIds(open.thread);
  const relayTo =
    seated.length > 0 ? { ...claim.relayTo, items: oneOf(undefined, seated) } : { ...claim.relayTo, maxItems: 0 };
  return {
    material: chairsMaterial(open),
    instructions: [
      "You supervise these advisors, who cannot see each other's reports. Write the claim matrix: what they agree on, and each claim that is disputed, rests on conflicting evidence, lacks proof, is the owner's to decide, or is a risk.",
      "A claim is material if it could change the recommendation, and settleable if evidence can settle it.",
      `To have a claim cross-examined, name the advisors in relayTo and say why it matters. Relay only if some claim is both material and settleable, and at most ${MOST_RELAYED} claims to one advisor. With nothing relayed, your memo comes next.`,
      "Advisors read the id, text and why of what you relay, so name no advisor there.",
      !underPrompts1(open.thread) &&
        open.thread.syntheses.length > 0 &&
        "An id stands for one text. Repeat an earlier claim word for word, and give a changed one a new id.",
    ],
    schema: objectOf({ ...matrixFields, claims: arrayOf(objectOf({ ...claim, relayTo })) }),
  };
}

function memo(open: Open): Assignment {
  const ids = latestClaims(open.thread, open.transcript).map(({ words }) => words.id ?? "");
  const item = objectOf({ ...(ids.length > 0 ? { claimId: oneOf(TEXT, ids) } : { text: TEXT }), ...verdictFields });
  return {
    material: {
      ...chairsMaterial(open),
      unresolved: pendingClaims(open.thread, open.transcript).map(({ words }) => words.id),
    },
    instructions: [
      "You supervise these advisors. Write the closing memo for the owner: one recommendation, the reasons for it, and what would change it. Weigh the evidence; do not count heads.",
      ids.length > 0
        ? 'In feedback, accept or reject each claim that the evidence settled, with your reason. Leave out what it did not settle: any claim in "unresolved" that you do not answer goes to the owner as an open decision.'
        : "In feedback, say which of the advisors' points you accepted or rejected, and why.",
      "List in ownerDecisions any other choice that only the owner can make. Low confidence sends the decision to a person, so do not inflate it.",
      !underPrompts1(open.thread) &&
        "Any open decision sends the memo to a person too. Otherwise each advisor will be asked whether it stands behind your memo.",
    ],
    schema: objectOf({ ...memoFields, feedback: arrayOf(item) }),
  };
}

export function shownBrief(transcript: Transcript): Record<string, unknown> {
  const { question, context, scope, nonGoals, evidenceTargets } = said<Brief>(transcript, 0);
  return {
    question,
    context: context ?? undefined,
    scope: scope ?? undefined,
    nonGoals: nonGoals ?? [],
    evidenceTargets: evidenceTargets ?? [],
  };
}

export function assign(open: Open, actor: string): Assignment {
  const { type, stage } = open.step;
  if (type === "synthesize")
    return { drewOn: chairsSources(open), ...(stage === "matrix" ? matrix(open) : memo(open)) };
  return type === "propose" ? report(open) : crossExamination(open, actor);
}

export function toSign(open: Open, advisor: string): Pick<Assignment, "material" | "drewOn"> {
  const { thread, transcript } = open;
  const chairs = thread.syntheses.at(-1);
  const { recommendation, rationale, whatWouldChange } = said<Memo>(transcript, chairs?.seq);
  const withhold = withoutPeers(thread, transcript, advisor);
  const [first, ...later] = ownTurns(open, advisor);
  return {
    material: {
      // The recommendation is what is cleared, so not a word of it is withheld.
      text: { recommendation, rationale: withhold(rationale ?? ""), whatWouldChange: whatWouldChange?.map(withhold) },
      own: {
        report: namedFields(reportSchema, said(transcript, first?.seq)),
        lastResponses: namedFields(rejoinderSchema, transcript[later.at(-1)?.seq ?? -1]?.data),
      },
    },
    drewOn: [chairs, first, later.at(-1)],
  };
}

import type { Advisor, Matrix, Memo, Rejoinder, Report } from "../../domain/advisor/schemas.js";
import { said } from "../../domain/thread.js";
import { markdownOf } from "../markdown.js";
import type { Projection } from "../projection.js";
import { appendices, blocks } from "./blocks.js";
import { fields } from "./fields.js";
import type { AdvisorFields } from "./schema.js";

const lines = (texts: readonly string[] | undefined): string | null => texts?.join("\n") || null;

export const advisorProjection: Projection<Advisor, AdvisorFields> = {
  wording: {
    "low-confidence": "The memo's confidence is low.",
    "moderate-confidence": "The memo's confidence is only medium.",
    "owner-decisions": "Some decisions are left to the owner.",
    degraded: "Fewer than two advisors reported, so nothing was cross-checked.",
    "long-report": "A report ran well over its 600 words.",
  },
  fields,
  gist(thread, transcript, { seq, facts }) {
    if (facts.stage === "memo") {
      const { recommendation = null, rationale = null } = said<Memo>(transcript, seq);
      return { answer: recommendation, rationale, confidence: null };
    }
    if (facts.stage === "matrix") {
      const { claims } = said<Matrix>(transcript, seq);
      return { answer: null, rationale: lines(claims?.map(({ id, text }) => `${id}: ${text}`)), confidence: null };
    }
    if (thread.proposals.some((turn) => turn.seq === seq)) {
      const { recommendation = null, evidence } = said<Report>(transcript, seq);
      return { answer: recommendation, rationale: lines(evidence?.map(({ claim }) => claim)), confidence: null };
    }
    const responses = said<Rejoinder>(transcript, seq).responses ?? undefined;
    return {
      answer: lines(responses?.map(({ claimId, disposition }) => `${claimId}: ${disposition}`)),
      rationale: lines(responses?.map(({ claimId, reason }) => `${claimId}: ${reason}`)),
      confidence: null,
    };
  },
  dissenters({ members, claims }) {
    const objects = (id: string): boolean =>
      claims.some(
        ({ unresolved, responses }) =>
          unresolved && responses.findLast(({ advisor }) => advisor === id)?.disposition === "reject",
      );
    return members.map(({ id }) => id).filter(objects);
  },
  blocks,
  files: (record, whole) => ({
    "memo.md": markdownOf([...whole.slice(0, -1), ...appendices(record), ...whole.slice(-1)]),
  }),
};

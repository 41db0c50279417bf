import { arrayOf, BOOLEAN, described, oneOf, partOf, TEXT, TEXTS, WORDS } from "../asked.js";

const confidence = partOf({ level: oneOf(TEXT, ["high", "medium", "low"]), reason: TEXT });

export const reportFields = {
  evidence: arrayOf(partOf({ claim: TEXT, sources: TEXTS })),
  assumptions: arrayOf(partOf({ assumption: TEXT, status: oneOf(TEXT, ["verified", "unverified"]) })),
  risks: TEXTS,
  recommendation: WORDS,
  confidence,
  challengeClaims: { maxItems: 3, ...TEXTS, description: "Up to three claims that most deserve a challenge." },
  ownerDecisions: { ...TEXTS, description: "Choices that evidence cannot settle, and so are the owner's." },
  changeMyMind: { ...TEXTS, description: "What would change your recommendation." },
};

export const rejoinderFields = {
  responses: arrayOf(
    partOf({
      claimId: TEXT,
      reason: TEXT,
      sources: TEXTS,
      disposition: oneOf(TEXT, ["accept", "reject", "refine", "owner-decision"]),
    }),
  ),
  recommendationChanged: partOf({ changed: BOOLEAN, reason: TEXT }),
  outOfScopeFindings: TEXTS,
};

export const claimFields = {
  id: { ...TEXT, description: "A short id such as c1. Keep it when you state the claim again.", minLength: 1 },
  text: WORDS,
  kind: oneOf(TEXT, ["disputed", "conflicting-evidence", "missing-proof", "owner-decision", "risk"]),
  material: { ...BOOLEAN, description: "Whether it could change the recommendation." },
  settleable: { ...BOOLEAN, description: "Whether evidence can settle it." },
  why: described("Why it matters."),
  relayTo: { ...TEXTS, description: "The advisors who must answer it." },
};

export const matrixFields = { stage: { ...TEXT, const: "matrix" }, agreements: TEXTS };

export const verdictFields = { verdict: oneOf(TEXT, ["accepted", "rejected"]), reason: TEXT };

export const memoFields = {
  stage: { ...TEXT, const: "memo" },
  rationale: TEXT,
  recommendation: WORDS,
  confidence,
  feedback: arrayOf(partOf({ claimId: TEXT, text: TEXT, ...verdictFields })),
  ownerDecisions: TEXTS,
  whatWouldChange: TEXTS,
};

import { arrayOf, BOOLEAN, described, oneOf, partOf, probability, TEXT, TEXTS, WORDS } from "../asked.js";

export const addressesField = arrayOf(
  partOf({ id: TEXT, response: TEXT, stance: oneOf(TEXT, ["agree", "disagree", "refine"]) }),
);

export const reviewFields = {
  must_fix: {
    ...arrayOf(partOf({ issue: WORDS, why: TEXT, evidence: TEXT })),
    description: "Faults that must block shipping.",
  },
  suggestions: { ...arrayOf(partOf({ change: WORDS, impact: TEXT })), description: "Improvements that need not." },
  verdict: oneOf(TEXT, ["pass", "needs-work", "fail"]),
  confidence: probability("How sure you are of the verdict, from 0 to 1."),
  escalate: described("true if a person must decide.", BOOLEAN),
};

export const foldBackFields = {
  artifact: { ...TEXT, description: "The whole revised text.", minLength: 1 },
  applied: { ...TEXTS, description: "The ids of the items that the artifact now meets." },
  deferred: arrayOf(partOf({ id: TEXT, reason: WORDS })),
  conflicts: arrayOf(partOf({ id: TEXT, resolution: WORDS })),
  materiallyChanged: BOOLEAN,
};

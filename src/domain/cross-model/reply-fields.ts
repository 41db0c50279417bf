import { arrayOf, BOOLEAN, described, objectOf, probability, TEXT, TEXTS } from "../asked.js";

// Reasons come before answers, because a model writes the fields in this order.

const confidence = probability("The probability that your answer is right, from 0 to 1.");

export const proposalFields = {
  rationale: described("A short explanation of your answer."),
  assumptions: TEXTS,
  risks: TEXTS,
  answer: described("Your answer, or null to abstain."),
  confidence,
};

export const critiqueFields = {
  critiques: arrayOf(
    objectOf({
      target: described("The peer's label."),
      getsRight: TEXT,
      strongestObjection: TEXT,
      wouldChangeMyMind: TEXT,
    }),
  ),
  rationale: described("A short explanation of the answer that you now hold."),
  revisedAnswer: described("The answer that you now hold, changed or not, or null to abstain."),
  changedMind: { ...BOOLEAN, description: "true if that answer differs in substance from your last one." },
  residualDissent: described("What you still dispute, or null."),
  confidence,
};

/** Prompts 1 asked for "the reasoning", which some models refuse to give. */
export const rationales1 = {
  proposal: described("The reasoning that decides it."),
  critique: described("The reasoning behind the answer that you now hold."),
};

export const synthesisFields = {
  summary: described("The dissent, put as its authors would put it."),
  raisedBy: { ...TEXTS, description: "The labels of the members outside the majority." },
  confidence: probability("The probability that the decision is right, from 0 to 1."),
  final: described("false asks for another round of critique.", BOOLEAN),
};

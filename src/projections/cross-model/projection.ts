import type { CrossModel, Synthesis } from "../../domain/cross-model/schemas.js";
import { answerOf, decisionOf, rationaleOf, type Turn } from "../../domain/cross-model/standing.js";
import { said } from "../../domain/thread.js";
import type { Projection } from "../projection.js";
import { blocks } from "./blocks.js";
import { fields } from "./fields.js";
import type { CrossModelFields } from "./schema.js";

export const crossModelProjection: Projection<CrossModel, CrossModelFields> = {
  wording: {
    baseline: "One member answered alone, as a baseline for a study.",
    unsettled: "The chair wanted another round, and none was left.",
    split: "The members are split between two positions.",
    "no-consensus": "No position has a majority.",
    "not-assessed": "Nobody assessed whether the members agree.",
    "unknown-confidence": "Nobody can say how sure the council is.",
    "low-confidence": "Confidence is too low to act on.",
    uncalibrated: "The gate was not learned on these models, this kind of answer or this value of its tag.",
    "low-estimate": "By past outcomes, this decision is too likely to be wrong for the gate's promise.",
    "members-unsure": "The chair is confident, but the members are not.",
    "moderate-confidence": "Confidence is only moderate.",
    "weak-majority": "The majority is narrow.",
    "no-critique": "No member's answer faced a critique.",
    "residual-dissent": "A member of the majority still disputes something.",
    "same-family": "Two or more members are of one model family, so their agreement says less.",
    "chair-reworded": "The members all gave one answer, and the decision is in the chair's own words. Compare the two.",
    "converted-unanimity":
      "The members agreed only after reading each other. Such councils are wrong more often than those that agree from the start.",
  },
  fields,
  gist(thread, transcript, turn) {
    const chairs = thread.syntheses.find(({ seq }) => seq === turn.seq);
    if (chairs) {
      const rationale = said<Synthesis>(transcript, chairs.seq).majorityRationale ?? null;
      return { answer: decisionOf(thread, transcript, chairs), rationale, confidence: chairs.facts.confidence };
    }
    const own = turn as Turn;
    return {
      answer: answerOf(thread, transcript, own),
      rationale: rationaleOf(thread, transcript, own),
      confidence: own.facts.confidence,
    };
  },
  dissenters: ({ minorityReport }) => minorityReport?.raisedBy ?? [],
  blocks,
};

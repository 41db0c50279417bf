import { labelsOf } from "../../domain/labels.js";
import { answerBy, finalAnswer, pointsOf, rankingOf } from "../../domain/panel/answers.js";
import type { Answer, Brief, Panel } from "../../domain/panel/schemas.js";
import { inRosterOrder, said } from "../../domain/thread.js";
import { holding, sharesModel } from "../members.js";
import type { Projection } from "../projection.js";
import { blocks } from "./blocks.js";
import type { PanelFields } from "./schema.js";

export const panelProjection: Projection<Panel, PanelFields> = {
  advice: true,
  wording: { "conversation-shortened": "The members were not shown all of the earlier conversation: it was too long." },
  fields(thread, transcript) {
    const { question = null, conversation } = said<Brief>(transcript, 0);
    const labels = labelsOf(thread);
    return {
      question,
      decision: null,
      confidence: null,
      notes: holding({ "same-model": sharesModel(thread), "conversation-shortened": conversation?.shortened }),
      follows: thread.brief.follows ?? null,
      ...finalAnswer(thread, transcript),
      answers: inRosterOrder(thread, thread.proposals).map(({ actor }) => ({
        member: actor,
        label: labels.get(actor) as string,
        answer: answerBy(thread, transcript, actor),
      })),
      ranking: rankingOf(thread),
      onlyHere: pointsOf(thread, transcript, "onlyHere"),
      errors: pointsOf(thread, transcript, "errors"),
    };
  },
  gist(thread, transcript, { seq }) {
    const review = thread.critiques.find((turn) => turn.seq === seq);
    if (!review) return { answer: said<Answer>(transcript, seq).answer ?? null, rationale: null, confidence: null };
    const points = (["errors", "onlyHere"] as const).flatMap((kind) =>
      pointsOf({ ...thread, critiques: [review] }, transcript, kind).map(
        ({ member, text }) => `${member} ${kind}: ${text}`,
      ),
    );
    return { answer: review.facts.ranking.join(" > ") || null, rationale: points.join("\n") || null, confidence: null };
  },
  dissenters: () => [],
  blocks,
};

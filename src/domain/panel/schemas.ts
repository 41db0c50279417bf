import { z } from "zod";
import { briefFields, count, identifier, listOf, noBudget, text, texts, threadId, words } from "../fields.js";
import { floorSchema } from "../policy.js";
import { modelBindingsSchema, namedRosterFacts } from "../roster.js";
import { fileSchema } from "../terms.js";

const noGate = z.null("has no place in a panel, which is advice and clears nothing; remove it").optional();

export const conversationSchema = z.strictObject({
  turns: z.array(z.strictObject({ question: text, answer: text.nullable(), onlyHere: texts, errors: texts })),
  files: z.array(fileSchema),
  shortened: z.boolean().describe("Earlier turns or files were left out for lack of room."),
});

export const briefSchema = z.looseObject({
  protocol: z.literal("panel"),
  question: words,
  ...briefFields,
  action: noGate,
  riskTier: noGate,
  modelBindings: modelBindingsSchema,
  review: z.boolean().nullish().describe("false goes from the answers straight to the chair."),
  follows: threadId.nullish().describe("The panel whose conversation this one carries on."),
  conversationRoom: count.nullish().describe("The most characters of that conversation to show."),
  conversation: conversationSchema.nullish().describe("The engine fills it in from follows."),
  tokenBudget: noBudget,
});

export const proposalSchema = z.looseObject({ answer: words.describe("The whole answer, in Markdown.") });

export const critiqueSchema = z.looseObject({
  ranking: texts.describe("Peers' labels, best first."),
  reviews: listOf(z.looseObject({ target: text, errors: texts, onlyHere: texts })),
});

export const synthesisSchema = z.looseObject({
  answer: words.nullish().describe("Without it, the best-ranked answer stands under its author's name."),
});

export const briefFacts = z.strictObject({
  roster: namedRosterFacts,
  advice: z.literal(true),
  review: z.boolean(),
  follows: threadId.optional(),
  policy: floorSchema,
});

export const proposalFacts = z.strictObject({});

export const critiqueFacts = z.strictObject({
  ranking: z.array(identifier).describe("Members, best first."),
  reviewed: z.array(identifier).describe("The member that each review is about."),
});

export const synthesisFacts = z.strictObject({ merged: z.boolean().describe("The chair wrote an answer.") });

export type Brief = z.infer<typeof briefSchema>;
export type Conversation = z.infer<typeof conversationSchema>;
export type Critique = z.infer<typeof critiqueSchema>;
export type Answer = z.infer<typeof synthesisSchema>;

export interface Panel {
  readonly brief: z.infer<typeof briefFacts>;
  readonly proposal: object;
  readonly critique: z.infer<typeof critiqueFacts>;
  readonly synthesis: z.infer<typeof synthesisFacts>;
}

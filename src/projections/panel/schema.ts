import { z } from "zod";
import { count, identifier, text, threadId } from "../../domain/fields.js";
import { erasable } from "../common-schema.js";

const points = z.array(
  z.object({ member: identifier.describe("Whose answer it is about."), text, reviewer: identifier }),
);

export const panelFieldsSchema = z.object({
  follows: threadId.nullable(),
  answer: erasable,
  answerBy: identifier.nullable().describe("The member whose answer stands in for the chair's."),
  answers: z.array(z.object({ member: identifier, label: text, answer: erasable })),
  ranking: z.array(
    z.object({ member: identifier, meanRank: z.number().nullable().describe("1 is best."), rankedBy: count }),
  ),
  onlyHere: points.describe("What reviewers found in one answer alone, whatever the chair made of it."),
  errors: points,
});

export type PanelFields = z.infer<typeof panelFieldsSchema>;

import type { CommonRecord } from "./common-schema.js";
import { projectionOf } from "./projections.js";

export const summaryFields = [
  "threadId",
  "protocol",
  "question",
  "status",
  "gate",
  "clearance",
  "awaitingRuling",
  "decision",
  "clearedDecision",
  "confidence",
  "riskTier",
  "runId",
  "tags",
  "convenedAt",
  "closedAt",
  "erased",
] as const;

/** A thread in a list. */
export type Summary = Pick<CommonRecord, (typeof summaryFields)[number]> & { members: string[]; dissenters: string[] };

export function summaryOf(record: CommonRecord): Summary {
  return {
    ...(Object.fromEntries(summaryFields.map((field) => [field, record[field]])) as Pick<
      CommonRecord,
      (typeof summaryFields)[number]
    >),
    members: record.members.map(({ id }) => id),
    dissenters: record.protocol === null ? [] : projectionOf(record.protocol).dissenters(record),
  };
}

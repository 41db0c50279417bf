import type { LedgerEvent } from "../domain/facts.js";
import type { CommonRecord } from "./common-schema.js";
import { projectionOf } from "./projections.js";
import type { TurnRow } from "./turns.js";
import { actionText, objects } from "./wording.js";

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
  "action",
  "redeemed",
  "expiresAt",
  "ruleBy",
  "convenedBy",
  "relayed",
  "cost",
  "riskTier",
  "runId",
  "tags",
  "convenedAt",
  "closedAt",
  "erased",
] as const;

/** A thread in a list. */
export type Summary = Pick<CommonRecord, (typeof summaryFields)[number]> & {
  members: string[];
  dissenters: string[];
  follows: string | null;
};

export function summaryOf(record: CommonRecord): Summary {
  const summary: Record<string, unknown> = {};
  for (const field of summaryFields) summary[field] = record[field];
  summary.follows = "follows" in record ? record.follows : null;
  summary.members = record.members.map(({ id }) => id);
  const dissenting = new Set([
    ...(record.protocol === null ? [] : projectionOf(record.protocol).dissenters(record)),
    ...record.signOff.filter(objects).map(({ member }) => member),
  ]);
  summary.dissenters = record.members.flatMap(({ id }) => (dissenting.has(id) ? id : []));
  return summary as Summary;
}

/** Whether the council's own decision proved right, where its outcome tells. */
function provedRight(events: readonly LedgerEvent[]): boolean | undefined {
  const outcome = events.findLast(({ kind }) => kind === "council_resolved")?.facts;
  if (typeof outcome?.correct === "boolean") return outcome.correct;
  const decided = events.find(({ facts }) => facts.gate)?.facts.position;
  return typeof outcome?.position === "number" && typeof decided === "number"
    ? outcome.position === decided
    : undefined;
}

/** What the SQL projections tell of a thread beyond its summary. It is stored, so it leaves out what is absent. */
export function detailsOf(
  events: readonly LedgerEvent[],
  record: CommonRecord,
  { dissenters, confidence }: Summary,
  turns: readonly TurnRow[],
): object {
  const { action, rounds, notes, ruling, outcome, origin, skipped, members, tokensSpent } = record;
  /** The record's sum starts at 0, which is a count only where some event reported it. */
  const sumOf = (kind: "input" | "output" | "thinking"): number | undefined =>
    events.some(({ tokens }) => tokens?.[kind] !== undefined) ? tokensSpent[kind] : undefined;
  return {
    confidence: typeof confidence === "number" ? confidence : undefined,
    dissent: dissenters.length,
    action: action === null ? undefined : actionText(action),
    rounds,
    notes,
    convergence: "convergence" in record ? record.convergence : undefined,
    skipReason: skipped.find(({ scope }) => scope === "council")?.reason,
    ruling: ruling ? { verdict: ruling.verdict, reason: ruling.reason, by: ruling.by, at: ruling.at } : undefined,
    outcome: outcome?.answer ?? undefined,
    correct: provedRight(events),
    tokens: {
      input: sumOf("input"),
      output: sumOf("output"),
      thinking: sumOf("thinking"),
      unknown: tokensSpent.unknownTurns,
    },
    origin: origin?.kind,
    rules: record.rules ?? undefined,
    askedAgain: record.askedAgain ?? undefined,
    halted: record.halted?.reason,
    metadata: record.metadata ?? undefined,
    seats: members.map(({ id, model }) => [
      id,
      turns.find(({ actor }) => actor === id)?.model ?? model ?? null,
      dissenters.includes(id),
      skipped.find(({ scope, member }) => scope === "member" && member === id)?.reason ?? null,
      record.signOff.find(({ member }) => member === id)?.endorse ?? null,
      record.signOff.find(({ member }) => member === id)?.proceed ?? null,
    ]),
  };
}

import type { LedgerEvent } from "../../domain/facts.js";
import { recordOf } from "../../projections/record.js";
import { wordsIn } from "../../projections/search-terms.js";
import { detailsOf, type Summary, summaryOf } from "../../projections/summary.js";
import { type TurnRow, turnCells, turnRowsOf } from "../../projections/turns.js";
import type { Cells, SavedThread } from "./save.js";
import { filterTerms, memberTerm } from "./terms.js";

export interface ThreadRows extends Omit<SavedThread, "terms" | "erased"> {
  readonly summary: Summary;
  /** Its entries in the search index, worked out on demand. */
  filters(): string[];
  words(): string;
}

function storedTurn(turn: TurnRow, _: number, turns: readonly TurnRow[]): Cells {
  const source = turn.rationale ? turns.find(({ rationale }) => rationale === turn.rationale) : undefined;
  return source && source !== turn
    ? [...turnCells({ ...turn, rationale: null }), source.seq]
    : [...turnCells(turn), null];
}

export function rowsOf(events: readonly LedgerEvent[]): ThreadRows {
  const record = recordOf(events);
  const summary = summaryOf(record);
  const turns = turnRowsOf(events);
  const details = detailsOf(events, record, summary, turns);
  const { threadId, convenedAt, runId, origin, status, gate, tags, riskTier, awaitingRuling } = record;
  const parent = origin?.kind === "fork" ? origin.parent : null;
  return {
    summary,
    thread: [threadId, events.length, convenedAt, runId, parent, JSON.stringify(details), JSON.stringify(summary)],
    turns: turns.map(storedTurn),
    filters() {
      const models = [
        ...record.members.map(({ model }) => model),
        ...turns.map(({ type, model }) => type !== "synthesize" && model),
      ];
      const names = new Set([...summary.members, ...models.filter((model) => typeof model === "string")]);
      const fits = { status, gate: gate?.action, tags, runId: runId ?? undefined, riskTier: riskTier ?? undefined };
      return [...filterTerms({ ...fits, awaiting: awaitingRuling }), ...[...names].map(memberTerm)];
    },
    words: () => wordsIn(events.map(({ data }) => data)),
  };
}

export const toSave = ({ summary, thread, turns, filters, words }: ThreadRows): SavedThread => ({
  thread,
  turns,
  erased: summary.erased,
  terms: `${filters().join(" ")} ${words()}`,
});

import type { LedgerEvent } from "../domain/facts.js";
import { type Asking, askingOf } from "./asking.js";
import type { CommonRecord } from "./common-schema.js";
import { label, labelsOf, tagLabel } from "./query.js";
import { recordOf } from "./record.js";
import { wordsIn } from "./search-terms.js";
import { detailsOf, summaryOf } from "./summary.js";
import { type TurnRow, turnCells, turnRowsOf } from "./turns.js";

/** Raise it with any change to the tables or to what is put in them. Projections of another version are built again. */
export const PROJECTIONS_VERSION = 11;

export type Cells = readonly (string | number | null)[];

/** All that the projections hold of one thread, apart from its words. It is plain data, so a worker can be sent it. */
export interface ThreadRows {
  readonly threadId: string;
  /** How many of its events these rows stand for. */
  readonly events: number;
  readonly convenedAt: string;
  readonly closedAt: string | null;
  /** Only while a ruling is awaited. */
  readonly ruleBy: string | null;
  readonly usd: number | null;
  readonly runId: string | null;
  readonly parent: string | null;
  /** JSON documents, which a store gives back byte for byte. */
  readonly summary: string;
  readonly details: string;
  /** The cells of `turnColumns`, and then, in place of a rationale that was carried over, the `seq` that gave it. */
  readonly turns: readonly Cells[];
  /** Distinct, and with no line break. */
  readonly labels: readonly string[];
}

export interface IndexedThread extends ThreadRows {
  readonly erased: boolean;
  /** Each event's searchable text, by `seq`. `termsOf` cuts it into terms. Empty once the thread is erased. */
  readonly words: readonly string[];
}

/** The thread that this one was forked from or follows up. It holds that one's words, and is erased with it. */
export function parentOf({ facts }: LedgerEvent): string | null {
  if (facts.origin?.kind === "fork") return facts.origin.parent;
  return typeof facts.follows === "string" ? facts.follows : null;
}

function storedTurns(turns: readonly TurnRow[]): Cells[] {
  const firstSaid = new Map<string | null, number>();
  return turns.map((turn) => {
    const source = firstSaid.get(turn.rationale);
    if (source !== undefined) return [...turnCells({ ...turn, rationale: null }), source];
    if (turn.rationale) firstSaid.set(turn.rationale, turn.seq);
    return [...turnCells(turn), null];
  });
}

/** The first is a short hash that many actions share. The second has the day, so that old requests are passed over. */
export const askingLabels = ({ digest, standing, lastAt }: Asking): [action: string, standing: string] => [
  label("asks", digest.slice(0, 6)),
  label(standing, lastAt.slice(0, 10)),
];

function labelsFor(record: CommonRecord, events: readonly LedgerEvent[], turns: readonly TurnRow[]): string[] {
  const asking = askingOf(events);
  const { status, gate, clearance, runId, riskTier, awaitingRuling, outcome, erased } = record;
  const names = new Set<string | null | undefined>(record.members.flatMap(({ id, model }) => [id, model]));
  for (const { type, model } of turns) if (type !== "synthesize") names.add(model);
  return [
    ...labelsOf({
      status,
      gate: gate?.action,
      // Under rules 1 an erasure left the clearance as it was.
      clearance: erased ? "no-go" : clearance,
      runId,
      riskTier,
      convenedBy: record.convenedBy,
      awaiting: awaitingRuling,
      unresolved: gate !== null && !erased && outcome === null,
      parent: parentOf(events[0] as LedgerEvent),
    }),
    ...(asking ? askingLabels(asking) : []),
    ...Object.entries(record.tags).map(tagLabel),
    ...[...names].flatMap((name) => (name ? label("member", name) : [])),
  ];
}

export function rowsOf(events: readonly LedgerEvent[]): ThreadRows {
  const record = recordOf(events);
  const summary = summaryOf(record);
  const turns = turnRowsOf(events);
  const { threadId, convenedAt, closedAt, runId } = record;
  const first = events[0] as LedgerEvent;
  return {
    threadId,
    events: events.length,
    convenedAt,
    closedAt,
    ruleBy: record.awaitingRuling ? record.ruleBy : null,
    usd: record.cost.usd,
    runId,
    parent: parentOf(first),
    summary: JSON.stringify(summary),
    details: JSON.stringify(detailsOf(events, record, summary, turns)),
    turns: storedTurns(turns),
    labels: labelsFor(record, events, turns),
  };
}

export const wordsOf = ({ data }: LedgerEvent): string => wordsIn([data]);

import type { LedgerEvent } from "../../domain/facts.js";
import { recordOf } from "../../projections/record.js";
import { summaryOf } from "../../projections/summary.js";
import type { Connection } from "../sqlite/connection.js";

/** Brings one thread's rows up to its events. Rows that are as new already stay, so repeating it is harmless. */
export function rowWriter(db: Connection): (events: readonly LedgerEvent[]) => void {
  const saveThread = db
    .prepare<unknown[], number>(
      `INSERT INTO threads (thread_id, status, gate, awaiting_ruling, risk_tier, run_id, convened_at, question, events, summary)
       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT (thread_id) DO UPDATE SET status = excluded.status, gate = excluded.gate, awaiting_ruling = excluded.awaiting_ruling,
         question = excluded.question, events = excluded.events, summary = excluded.summary
       WHERE excluded.events > events RETURNING ordinal`,
    )
    .pluck();
  const addTag = db.prepare("INSERT OR IGNORE INTO thread_tags (key, value, ordinal) VALUES (?, ?, ?)");
  const addMember = db.prepare("INSERT OR IGNORE INTO thread_members (name, ordinal) VALUES (?, ?)");

  return (events) => {
    const record = recordOf(events);
    const summary = summaryOf(record);
    const { threadId, status, gate, awaitingRuling, riskTier, runId, convenedAt, question } = summary;
    const ordinal = saveThread.get(
      threadId,
      status,
      gate?.action ?? null,
      Number(awaitingRuling),
      riskTier,
      runId,
      convenedAt,
      question,
      events.length,
      JSON.stringify(summary),
    );
    if (ordinal === undefined) return;
    for (const [key, value] of Object.entries(record.tags)) addTag.run(key, value, ordinal);
    for (const { id, model } of record.members)
      for (const name of new Set([id, model ?? id])) addMember.run(name, ordinal);
  };
}

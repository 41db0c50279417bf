import type { LedgerEvent } from "../../domain/facts.js";
import { conveningOf } from "../../domain/history.js";
import { SIGN_OFF } from "../../domain/vocabulary.js";

/** What the engine knew of an event that its payload does not say, and that a reader or an importer needs. */
function ledgerNotes(event: LedgerEvent, events: readonly LedgerEvent[]): object {
  const { kind, facts, data } = event;
  const convening = kind === "council_convened" ? conveningOf(event) : undefined;
  const shadowed = Object.entries(data ?? {}).filter(([key]) => key === "threadId" || key === "ledger");
  return {
    ...(convening && { seed: convening.seed, settings: convening.settings, rules: facts.rules }),
    ...(event === events[0] && facts.origin && { origin: facts.origin }),
    ...(facts.gate !== undefined && { gate: facts.gate, clearance: facts.clearance }),
    ...(facts.stage === SIGN_OFF && { stage: SIGN_OFF }),
    ...(facts.by && { by: facts.by }),
    ...(facts.supplied && { supplied: true }),
    ...(!data && { erased: true }),
    ...(shadowed.length > 0 && { shadowed: Object.fromEntries(shadowed) }),
  };
}

/** A thread as the JSON Lines that planners keep. */
export const provenanceLines = (events: readonly LedgerEvent[]): string[] =>
  events.map((event) => {
    const { id, threadId, t, kind, actor, causedBy, tokens } = event;
    const notes = ledgerNotes(event, events);
    const data = { ...event.data, threadId, ledger: Object.keys(notes).length > 0 ? notes : undefined };
    const runId = event.runId ?? events[0]?.runId ?? threadId;
    return JSON.stringify({ id, runId, t, kind, actor, data, causedBy, tokens });
  });

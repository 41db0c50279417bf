import { refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import { ENGINE } from "../domain/vocabulary.js";
import { recordOf } from "./record.js";
import type { ConsultationRecord } from "./record-schema.js";

/** The events up to the end of the command that wrote `seq`, since no one ever saw a thread in mid-command. */
export function eventsAt(events: readonly LedgerEvent[], seq: number | undefined): readonly LedgerEvent[] {
  if (seq === undefined) return events;
  if (!events[seq])
    refuse("INVALID_INPUT", `This thread has no event ${seq}. Choose one from 0 to ${events.length - 1}.`, "at");
  let end = seq + 1;
  while (events[end]?.actor === ENGINE) end++;
  return events.slice(0, end);
}

export function recordAt(events: readonly LedgerEvent[], seq: number | undefined): ConsultationRecord {
  const record = recordOf(eventsAt(events, seq));
  // Erasure reaches back: the text is gone from every earlier moment too.
  return isErased(events) ? { ...record, erased: true } : record;
}

import type { LedgerEvent } from "../../domain/facts.js";
import { asSealed, commitmentOf, hashOf, type SealedEvent, unseal } from "../../integrity/seal.js";
import { type Head, type Heads, openHeads } from "../../stores/scratch/heads.js";
import { fitsPublishedSchema } from "./event-validator.js";
import { type Fault, type FaultCode, fault, type Report } from "./problems.js";

export interface EventChecker {
  readonly threads: number;
  /** Takes events in their log's order. Gives the hash that the event truly has, and the event if it can be read. */
  check(sealed: SealedEvent): { readonly hash: string; readonly event: LedgerEvent | undefined };
}

function readable(sealed: SealedEvent): LedgerEvent | undefined {
  // A database column can be given a value of any type.
  const { record, text = "", salt = "" } = sealed;
  if (typeof record !== "string" || typeof text !== "string" || typeof salt !== "string") return undefined;
  try {
    return unseal(sealed);
  } catch {
    return undefined;
  }
}

/** The checks that a store, a backup and a bundle share: each event's hash, text and schema, and its thread's chain. */
export function eventChecker(heads: Heads, report: Report): EventChecker {
  function check(sealed: SealedEvent): ReturnType<EventChecker["check"]> {
    const { record, text, salt = "" } = sealed;
    const hash = hashOf(record);
    const event = readable(sealed);
    // What is hashed says whose event it is. The store's own label counts only where that cannot be believed.
    const named = event && hash === sealed.hash && typeof event.threadId === "string" && Number.isInteger(event.seq);
    const [threadId, seq] = named ? [event.threadId, event.seq] : [String(sealed.threadId), Number(sealed.seq)];
    const found = (code: FaultCode, at = seq): void => report(fault(code, threadId, at));

    let head: Head | undefined = heads.get(threadId);
    if (!head) {
      head = { seq: -1, hash: "", firstWithoutText: -1, firstWithText: -1, erased: 0 };
      heads.add(threadId, head);
      checker.threads++;
    }
    if (hash !== sealed.hash) found("HASH_MISMATCH");
    if (!event) found("UNREADABLE");
    else {
      const linked = event.prev === (seq === 0 ? null : head.hash) && !head.erased;
      if (seq > head.seq + 1) found("EVENT_MISSING", head.seq + 1);
      else if (seq <= head.seq || !linked || threadId !== sealed.threadId || seq !== sealed.seq) found("CHAIN_BROKEN");
      if (text !== undefined && commitmentOf(salt, text) !== event.commitment) found("TEXT_CHANGED");
      if (!fitsPublishedSchema(event)) found("SCHEMA_VIOLATION");
      if (event.kind === "council_erased") head.erased = 1;
    }
    if (text === undefined && head.firstWithoutText < 0) head.firstWithoutText = seq;
    if (text !== undefined && head.firstWithText < 0) head.firstWithText = seq;
    if (seq > head.seq) {
      head.seq = seq;
      head.hash = String(sealed.hash);
    }
    return { hash, event };
  }

  const checker = { threads: 0, check };
  return checker;
}

/** The faults of one whole thread's events. */
export function faultsOfThread(events: readonly SealedEvent[]): Fault[] {
  const faults: Fault[] = [];
  using heads = openHeads("memory");
  events.forEach(eventChecker(heads, (found) => faults.push(found)).check);
  for (const { threadId, erased, firstWithoutText } of heads.withWrongText())
    if (!erased) faults.push(fault("TEXT_MISSING", threadId, firstWithoutText));
  return faults;
}

/** A value from outside in the form that stores keep, if it has an event's outline at all. */
export function foreignEvent(value: unknown): SealedEvent | undefined {
  const { threadId, seq, hash, data = {}, salt } = (value ?? {}) as Record<string, unknown>;
  if (typeof threadId !== "string" || typeof seq !== "number" || typeof hash !== "string") return undefined;
  if (typeof data !== "object" || data === null) return undefined;
  try {
    const sealed = asSealed(value as LedgerEvent);
    return sealed.text === undefined && salt !== undefined ? { ...sealed, salt: undefined } : sealed;
  } catch (error) {
    // Nested deeper than the stack goes.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

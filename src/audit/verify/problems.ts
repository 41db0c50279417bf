export const faultMessages = {
  UNREADABLE: "The event cannot be read as an event.",
  HASH_MISMATCH: "The event was changed after it was hashed.",
  TEXT_CHANGED: "The text does not match its commitment.",
  TEXT_MISSING: "The text is gone, and the thread was not erased.",
  TEXT_REMAINS: "The thread was erased, but its text is in the store. Erase it again.",
  CHAIN_BROKEN: "The event does not follow the one before it in its thread.",
  EVENT_MISSING: "The event is gone, or stands later than it should.",
  SCHEMA_VIOLATION: "The event breaks the published schema.",
  ERASURE_PENDING: "The thread's erasure is not finished. Erase it again.",
  PROJECTION_DIFFERS: "What list and sql show of the thread differs from the log. Run council rebuild.",
  INDEX_DAMAGED:
    "The store's indexes do not match its events. Move it to a new store with council log | council restore.",
  BUNDLE_MALFORMED: "This is not the whole JSON of a bundle that this version reads. Ask for it again.",
  CHECKPOINT_INVALID: "The checkpoint is not one that this key signed.",
  CHECKPOINT_MISMATCH: "The events are not those that the checkpoint covered.",
  THREAD_DROPPED: "The checkpoint covered this thread, and it is gone.",
  TAIL_DROPPED: "The checkpoint covered the thread's events from this one on, and they are gone.",
  EVENT_REWRITTEN: "The checkpoint covered another event in this place.",
  EVENT_INSERTED: "The event stands among those that the checkpoint covered, and was not one of them.",
  EVENT_MOVED: "The event is out of the order that the checkpoint covered.",
  PROOF_INVALID: "The proof does not lead from the last event to the checkpoint.",
  HEAD_MISMATCH: "The key did not sign this as the thread's last event, so the bundle may be cut short.",
  REPLAY_DIVERGES: "The rules do not give this event.",
} as const;

export type FaultCode = keyof typeof faultMessages;

/** `threadId` and `seq` are `null` where they cannot be known. */
export interface Fault {
  readonly threadId: string | null;
  readonly seq: number | null;
  readonly code: FaultCode;
  readonly message: string;
}

export type Report = (fault: Fault) => void;

export const fault = (
  code: FaultCode,
  threadId: string | null = null,
  seq: number | null = null,
  message: string = faultMessages[code],
): Fault => ({ threadId, seq, code, message });

export interface Verified {
  readonly ok: boolean;
  readonly threads: number;
  readonly events: number;
  /** How many of the events a signed checkpoint was found to cover. Only in this published name does seal mean sign. */
  readonly sealed: number;
  readonly problems: Fault[];
  /** How many more problems there are than the list holds. */
  readonly unlisted?: number;
}

export function faultInWords({ threadId, seq, code, message }: Fault): string {
  const place = threadId === null ? "" : `${threadId}${seq === null ? "" : `, event ${seq}`}: `;
  return `${place}${code}: ${message}`;
}

export interface Findings {
  readonly problems: Fault[];
  readonly unlisted: number;
}

const MOST_LISTED = 10_000;

/** Each fault once, in bounded memory. Those of the whole ledger are few, and are always listed. */
export function faultList(): { report: Report; findings(): Findings } {
  const listed = new Map<string, Fault>();
  let unlisted = 0;
  return {
    report(found) {
      if (listed.size >= MOST_LISTED && found.threadId !== null) unlisted++;
      else listed.set(JSON.stringify(found), found);
    },
    findings: () => ({ problems: [...listed.values()], unlisted }),
  };
}

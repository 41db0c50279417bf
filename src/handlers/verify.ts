import type { LedgerEvent } from "../domain/facts.js";
import { commitmentOf, hashOf, type SealedEvent, unseal } from "../integrity/seal.js";
import { publishedValidator } from "./published-schemas.js";
import type { OnProgress, Storage } from "./storage.js";

const faults = {
  UNREADABLE: "The event is not valid JSON.",
  HASH_MISMATCH: "The event was changed after it was hashed.",
  TEXT_CHANGED: "The text does not match its commitment.",
  TEXT_MISSING: "The text is gone, and the thread was not erased.",
  CHAIN_BROKEN: "The event does not follow the one before it.",
  SCHEMA_VIOLATION: "The event breaks the published schema.",
} as const;

export interface Fault {
  readonly threadId: string;
  readonly seq: number;
  readonly code: keyof typeof faults;
  readonly message: string;
}

export interface Verified {
  readonly ok: boolean;
  readonly threads: number;
  readonly events: number;
  readonly problems: Fault[];
}

export async function verify({ store }: Storage, onProgress?: OnProgress): Promise<Verified> {
  const fitsSchema = publishedValidator("event");
  const heads = new Map<string, { seq: number; hash: string }>();
  const textless = new Map<string, SealedEvent>();
  const problems: Fault[] = [];
  const report = ({ threadId, seq }: SealedEvent, code: Fault["code"]): void =>
    void problems.push({ threadId, seq, code, message: faults[code] });
  let events = 0;
  for await (const batch of store.readAll({ withText: true })) {
    for (const sealed of batch) {
      const { threadId, seq, hash, record, text, salt } = sealed;
      const before = heads.get(threadId);
      heads.set(threadId, { seq, hash });
      if (hashOf(record) !== hash) report(sealed, "HASH_MISMATCH");
      let event: LedgerEvent;
      try {
        event = unseal(sealed);
      } catch {
        report(sealed, "UNREADABLE");
        continue;
      }
      const follows = seq === (before?.seq ?? -1) + 1 && event.prev === (before?.hash ?? null);
      if (!follows || event.seq !== seq || event.threadId !== threadId) report(sealed, "CHAIN_BROKEN");
      if (text !== undefined && commitmentOf(salt ?? "", text) !== event.commitment) report(sealed, "TEXT_CHANGED");
      if (text === undefined && !textless.has(threadId)) textless.set(threadId, sealed);
      if (event.kind === "council_erased") textless.delete(threadId);
      if (!fitsSchema(event)) report(sealed, "SCHEMA_VIOLATION");
    }
    events += batch.length;
    onProgress?.(events);
  }
  for (const sealed of textless.values()) report(sealed, "TEXT_MISSING");
  return { ok: problems.length === 0, threads: heads.size, events, problems };
}

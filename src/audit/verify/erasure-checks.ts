import { setTimeout as sleep } from "node:timers/promises";
import { LedgerError } from "../../domain/errors.js";
import { hasViews } from "../../handlers/follow.js";
import { ordersErasure } from "../../handlers/queries/log.js";
import type { Storage } from "../../handlers/storage.js";
import type { SealedEvent } from "../../integrity/seal.js";
import type { EventStore } from "../../stores/store.js";
import type { Heads } from "../../stores/trust/heads.js";
import { fault, type Report } from "./problems.js";

/** An erasure that someone is finishing right now is no fault, so it gets this long to end. */
const GRACE_MS = 3000;

/**
 * Judges missing and remaining text once a pass is over. An eraser may have been at work during the pass, so each
 * doubtful thread is read afresh. `pendingBefore` is from before the pass.
 */
export async function checkErasures(
  store: EventStore,
  heads: Heads,
  pendingBefore: readonly string[],
  report: Report,
): Promise<void> {
  const pending = new Set(await store.pendingErasures());
  for (const { threadId, erased, firstBare, firstWorded } of heads.atOdds()) {
    if (pending.has(threadId) && erased) continue;
    const events = await store.readThread(threadId);
    if (!erased && !ordersErasure(events.at(-1)?.record)) report(fault("TEXT_MISSING", threadId, firstBare));
    if (erased && events.some(({ text }) => text !== undefined)) report(fault("TEXT_REMAINS", threadId, firstWorded));
  }
  let stuck = pendingBefore.filter((threadId) => pending.has(threadId));
  for (const deadline = performance.now() + GRACE_MS; stuck.length > 0 && performance.now() < deadline; ) {
    await sleep(100);
    const still = new Set(await store.pendingErasures());
    stuck = stuck.filter((threadId) => still.has(threadId));
  }
  for (const threadId of stuck)
    report(fault("ERASURE_PENDING", threadId, (await store.readThread(threadId)).at(-1)?.seq));
}

const STILL_WORDED = `SELECT 1 FROM thread_rows t WHERE thread_id = ? AND events <= ? AND (summary ->> '$.question' NOT NULL
  OR EXISTS (SELECT 1 FROM turn_rows WHERE ordinal = t.ordinal AND rationale NOT NULL))`;

/**
 * A finished erasure has been through the views, so rows from before it are an old copy that was put back. On a server,
 * it may have been finished by another machine, and these views follow at their next query.
 */
export async function checkViewsErased(
  storage: Storage,
  erasures: readonly SealedEvent[],
  report: Report,
): Promise<void> {
  if (storage.remote || !hasViews(storage)) return;
  const pending = new Set(await storage.store.pendingErasures());
  const views = await storage.views();
  const message = "The thread was erased, but its text is in the projections' file. Erase it again.";
  try {
    views.read(views.progress().generation, (db) => {
      const stillWorded = db.prepare(STILL_WORDED);
      for (const { threadId, seq } of erasures)
        if (!pending.has(threadId) && stillWorded.get(threadId, seq))
          report(fault("TEXT_REMAINS", threadId, seq, message));
    });
  } catch (error) {
    // The check of the projections reports their damage.
    if (!(error instanceof LedgerError) || error.code !== "STORE_DAMAGED") throw error;
  }
}

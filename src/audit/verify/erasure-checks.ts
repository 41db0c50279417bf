import { setTimeout as sleep } from "node:timers/promises";
import { ordersErasure } from "../../handlers/queries/log.js";
import type { Heads } from "../../stores/scratch/heads.js";
import type { EventStore } from "../../stores/store.js";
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
  for (const { threadId, erased, firstWithoutText, firstWithText } of heads.withWrongText()) {
    if (pending.has(threadId) && erased) continue;
    const events = await store.readThread(threadId);
    if (!erased && !ordersErasure(events.at(-1)?.record)) report(fault("TEXT_MISSING", threadId, firstWithoutText));
    if (erased && events.some(({ text }) => text !== undefined)) report(fault("TEXT_REMAINS", threadId, firstWithText));
  }
  let stuck = pendingBefore.filter((threadId) => pending.has(threadId));
  for (const deadline = performance.now() + GRACE_MS; stuck.length > 0 && performance.now() < deadline;) {
    await sleep(100);
    const still = new Set(await store.pendingErasures());
    stuck = stuck.filter((threadId) => still.has(threadId));
  }
  for (const threadId of stuck)
    report(fault("ERASURE_PENDING", threadId, (await store.readThread(threadId)).at(-1)?.seq));
}

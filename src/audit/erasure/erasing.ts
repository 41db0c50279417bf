import { setTimeout as sleep } from "node:timers/promises";
import type { Command, Reply, Sender } from "../../domain/command.js";
import { refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { isErased } from "../../domain/thread.js";
import { purgeViews } from "../../handlers/follow.js";
import { forksOfAll } from "../../handlers/queries/forks.js";
import { loadEvents, type Storage } from "../../handlers/storage.js";

/** Stores a command, and does nothing further. */
export type Write = (command: Command, sender: Sender) => Promise<Reply>;

export const erasureOf = (events: readonly LedgerEvent[]): LedgerEvent | undefined =>
  isErased(events) ? events.at(-1) : undefined;

/** Forks, their forks and so on, each with the one of these threads that it descends from. */
export async function descendantsOf(storage: Storage, threadIds: readonly string[]): Promise<Map<string, string>> {
  const descendants = new Map<string, string>();
  const seen = new Set(threadIds);
  for (let parents = threadIds; parents.length > 0; ) {
    const forks = [...(await forksOfAll(storage, parents))].filter(([fork]) => !seen.has(fork));
    for (const [fork, parent] of forks) {
      descendants.set(fork, descendants.get(parent) ?? parent);
      seen.add(fork);
    }
    parents = forks.map(([fork]) => fork);
  }
  return descendants;
}

/** Orders the erasure of a fork, if its ancestor is erased: in the same name and for the same reason. */
export async function eraseWith({ store }: Storage, write: Write, fork: string, ancestor: string): Promise<boolean> {
  const cause = erasureOf(await loadEvents(store, ancestor));
  if (!cause) return false;
  const events = await loadEvents(store, fork);
  if (erasureOf(events)) return false;
  const { actor, id: causedBy, facts } = cause;
  const send = (type: Command["type"], data: Command["data"]): Promise<Reply> =>
    write({ type, threadId: fork, actor, causedBy, data }, { via: facts.via, role: facts.role });
  // Its reply does not matter: if the fork is open still, the erasure is refused.
  if (events.at(-1)?.facts.status === "open") await send("skip", { scope: "council", reason: "other" });
  const reply = await send("erase", { reason: facts.reason });
  return reply.ok || refuse(reply.error.code, `The fork ${fork} cannot be erased: ${reply.error.message}`);
}

/** A pending erasure covers its forks too, so a crash before theirs are ordered loses none of them. */
async function orderForks(storage: Storage, write: Write, ordered: Set<string>): Promise<void> {
  // A fork may be forked again until its own erasure is stored, so those just ordered are looked at once more.
  for (let parents = [...ordered]; parents.length > 0; ) {
    const descendants = await descendantsOf(storage, parents);
    for (const [fork, ancestor] of descendants) await eraseWith(storage, write, fork, ancestor);
    // Also those that another process ordered first, since this erasure is not done until they are.
    parents = (await storage.store.pendingErasures()).filter((id) => descendants.has(id) && !ordered.has(id));
    for (const fork of parents) ordered.add(fork);
  }
}

/**
 * Takes every pending erasure to its end, and those of `also` whose text is still there. Each step can be repeated,
 * and an erasure stays pending until the last. False if readers prevented it for longer than `patienceMs`.
 */
export async function finishErasures(
  storage: Storage,
  write: Write,
  also: readonly string[],
  patienceMs: number,
): Promise<boolean> {
  const { store } = storage;
  const ordered = new Set<string>();
  const pending = new Set(await store.pendingErasures());
  for (const threadId of new Set([...pending, ...also])) {
    if (!pending.has(threadId) && (await store.readThread(threadId)).every(({ text }) => text === undefined)) continue;
    // Only the log can order an erasure. A stray mark destroys nothing.
    if (erasureOf(await loadEvents(store, threadId))) ordered.add(threadId);
    else await store.completeErasures([threadId]);
  }
  // Views that are an old copy may hold words that the store no longer does.
  if (ordered.size === 0) return also.length === 0 || purgeViews(storage);
  await orderForks(storage, write, ordered);

  const threadIds = [...ordered];
  let deadline: number | undefined;
  // The views go second, or one that is being rebuilt could copy the text in again.
  while (!((await store.destroyText(threadIds)) && (await purgeViews(storage)))) {
    deadline ??= performance.now() + patienceMs;
    if (performance.now() >= deadline) return false;
    await sleep(100);
  }
  await store.completeErasures(threadIds);
  return true;
}

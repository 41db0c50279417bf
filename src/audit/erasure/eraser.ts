import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { Command, Reply, Sender } from "../../domain/command.js";
import { problemOf, refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { isErased } from "../../domain/thread.js";
import type { FollowUp } from "../../handlers/commands/engine.js";
import { refusal } from "../../handlers/commands/replies.js";
import type { Executed, Writer } from "../../handlers/commands/writer.js";
import { purgeProjections } from "../../handlers/projections.js";
import { loadEvents, type Storage } from "../../handlers/storage.js";
import { parentOf } from "../../projections/rows.js";
import { descendantsOf } from "./descendants.js";

/** How long an `erase` waits for readers. A writer that only finds one pending tries once. */
const PATIENCE_MS = 4000;

/** Stores a command, and does nothing further. */
type Write = (command: Command, sender: Sender) => Promise<Reply>;

const erasureOf = (events: readonly LedgerEvent[]): LedgerEvent | undefined =>
  isErased(events) ? events.at(-1) : undefined;

/** Orders the erasure of a fork or follow-up, if its ancestor is erased: in the same name and for the same reason. */
async function eraseWith({ store }: Storage, write: Write, fork: string, ancestor: string): Promise<boolean> {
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
  for (let parents = [...ordered]; parents.length > 0;) {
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
async function finishErasures(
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
  // Projections that are an old copy may hold words that the store no longer does.
  if (ordered.size === 0) return also.length === 0 || purgeProjections(storage);
  await orderForks(storage, write, ordered);

  const threadIds = [...ordered];
  let deadline: number | undefined;
  // The projections are purged second, or a rebuild could copy the text in again.
  while (!((await store.destroyText(threadIds)) && (await purgeProjections(storage)))) {
    deadline ??= performance.now() + patienceMs;
    if (performance.now() >= deadline) return false;
    await sleep(20);
  }
  await store.completeErasures(threadIds);
  return true;
}

export interface Eraser {
  /**
   * An `erase` is `ok` only once the text is gone. A parent that was erased while its fork or follow-up was being
   * convened takes that with it.
   */
  readonly follow: FollowUp;
  finishPending(): Promise<void>;
  idle(): Promise<void>;
}

/** One engine's erasures. Those that are ordered together share one run. */
export function createEraser(storage: Storage, writer: Writer): Eraser {
  const write: Write = async (command, sender) =>
    (await writer.write(command, { sender, settings: {}, seed: 0 })).reply;
  const replying = new Set<Promise<Executed>>();
  let last: Promise<unknown> = Promise.resolve();
  let next: { readonly threadIds: string[]; readonly done: Promise<boolean> } | undefined;

  function finish(...named: string[]): Promise<boolean> {
    if (!next) {
      const threadIds: string[] = [];
      const done = last.then(nextTurn).then(() => {
        next = undefined;
        return finishErasures(storage, write, threadIds, threadIds.length > 0 ? PATIENCE_MS : 0);
      });
      next = { threadIds, done };
      last = done.catch(() => {});
    }
    next.threadIds.push(...named);
    return next.done;
  }

  async function afterErase({ threadId }: Command): Promise<void> {
    if (await finish(threadId)) return;
    refuse(
      "ERASURE_PENDING",
      `The erasure of ${threadId} is recorded and its text is hidden, but a process that is reading the store's files keeps the words in them. Erase again once it has ended; the next writer also finishes this.`,
    );
  }

  async function afterConvening({ threadId }: Command, parent: string): Promise<void> {
    if (!(await eraseWith(storage, write, threadId, parent))) return;
    await finish(threadId);
    refuse("THREAD_ERASED", `Thread ${parent} was erased, and so was this thread, which came from it.`, "threadId");
  }

  function follow(command: Command, executed: Executed): Executed | Promise<Executed> {
    const first = executed.after?.events[0];
    const parent = first && parentOf(first);
    if (!first || (command.type === "convene" && !parent)) return executed;
    const work = command.type === "erase" ? afterErase(command) : afterConvening(command, parent as string);
    const final = work
      .then(
        () => executed,
        (error) => ({ reply: refusal(command, problemOf(error)) }),
      )
      .finally(() => replying.delete(final));
    replying.add(final);
    return final;
  }

  return {
    follow: (command, stored) =>
      command.type === "erase" || command.type === "convene" ? stored.then((done) => follow(command, done)) : stored,
    finishPending: async () => void (await finish()),
    async idle() {
      await Promise.all(replying);
      await last;
    },
  };
}

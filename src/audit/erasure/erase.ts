import { checked } from "../../domain/check.js";
import { eraseSchema, type Sender } from "../../domain/command.js";
import { refuse } from "../../domain/errors.js";
import { isErased } from "../../domain/thread.js";
import type { eraseReasons } from "../../domain/vocabulary.js";
import type { Engine } from "../../handlers/commands/engine.js";
import { listThreads } from "../../handlers/queries/list.js";
import { readRecord } from "../../handlers/queries/records.js";
import { loadEvents, type OnProgress, requireEvents, type Storage } from "../../handlers/storage.js";
import type { Filter } from "../../projections/filters.js";
import { parentOf } from "../../projections/rows.js";
import { type Summary, summaryOf } from "../../projections/summary.js";
import { descendantsOf, parentsBelow } from "./descendants.js";

/** Erased in one go, so that a long sweep holds little in memory and loses little if it is stopped. */
const AT_ONCE = 200;

export type EraseReason = (typeof eraseReasons)[number];

export interface ErasurePlan {
  readonly threads: readonly string[];
  /** Their forks and follow-ups, which go with them. */
  readonly forks: readonly string[];
  /** Threads that these were forked from or follow up. They hold the same words, and stay. */
  readonly parents: readonly string[];
  /** Threads that fit the filter and are still in use. */
  readonly passedOver: readonly { readonly threadId: string; readonly why: string }[];
}

export interface Erased extends ErasurePlan {
  readonly ok: true;
  /** Where copies of the words may remain. */
  readonly unreached: readonly string[];
}

/** What erasing these threads would touch. It refuses all of them if one is unknown or open. */
export async function planErasure(storage: Storage, threadIds: readonly string[]): Promise<ErasurePlan> {
  const threads = [...new Set(threadIds)];
  const descendants = await descendantsOf(storage, threads);
  const parents = new Set<string>();
  for (const threadId of threads) {
    const events = await requireEvents(storage.store, threadId);
    if (events.at(-1)?.facts.status === "open")
      refuse("THREAD_OPEN", `Thread ${threadId} is still open. Finish it, or skip the council, and then erase.`);
    const parent = events[0] && parentOf(events[0]);
    if (parent && !isErased(await loadEvents(storage.store, parent))) parents.add(parent);
  }
  for (const going of [...threads, ...descendants.keys()]) parents.delete(going);
  return { threads, forks: [...descendants.keys()], parents: [...parents], passedOver: [] };
}

/** Erasure makes a thread `no-go`, so a sweep must not take one that someone is still waiting on. */
function inUse({ status, awaitingRuling, expiresAt, redeemed }: Summary): string | undefined {
  if (status === "open") return "it is still open";
  if (awaitingRuling) return "it awaits a ruling";
  return !redeemed && expiresAt && expiresAt > new Date().toISOString() ? "its go can still be redeemed" : undefined;
}

/** What erasing the threads that fit would touch. It passes over those in use, or with a descendant in use. */
export async function chooseThreads(storage: Storage, filter: Filter, onProgress?: OnProgress): Promise<ErasurePlan> {
  const given = Object.values(filter).flatMap((value) =>
    typeof value === "object" ? Object.values(value ?? {}) : value,
  );
  // An unset variable in a script must not choose every thread.
  if (given.every((value) => value === undefined) || given.some((value) => String(value).trim() === ""))
    refuse("INVALID_USAGE", "An empty filter would choose every thread. Give one such as until.");
  const fitting = new Map<string, string | undefined>();
  for await (const page of listThreads(storage, filter, onProgress))
    for (const thread of page) if (!thread.erased) fitting.set(thread.threadId, inUse(thread));
  // An erasure takes the descendants too, whether or not they fit.
  const parents = await parentsBelow(storage, [...fitting.keys()]);
  for (const [child, parent] of parents) {
    const why = inUse(summaryOf(await readRecord(storage, child)));
    for (let above = why && parent, steps = 0; above && steps++ <= parents.size; above = parents.get(above))
      if (fitting.has(above)) fitting.set(above, fitting.get(above) ?? `${child} came from it, and ${why}`);
  }
  const passedOver = [...fitting].flatMap(([threadId, why]) => (why ? { threadId, why } : []));
  const free = [...fitting.keys()].filter((threadId) => !fitting.get(threadId));
  return { ...(await planErasure(storage, free)), passedOver };
}

export async function carryOut(
  engine: Engine,
  plan: ErasurePlan,
  reason: EraseReason,
  sender: Sender,
  actor?: string,
): Promise<Erased> {
  checked(eraseSchema, { reason }, "");
  for (let start = 0; start < plan.threads.length; start += AT_ONCE) {
    const some = plan.threads.slice(start, start + AT_ONCE);
    const replies = await Promise.all(
      some.map((threadId) => engine.send({ type: "erase", threadId, actor, data: { reason } }, sender)),
    );
    for (const reply of replies) if (!reply.ok) refuse(reply.error.code, reply.error.message);
  }
  const unreached = [
    ...plan.parents.map((parent) => `thread ${parent}, the parent of an erased thread`),
    "backups, bundles and exports that were made before now",
    "Kafka's topics, until their messages expire",
    engine.beyondErasure,
  ];
  return { ok: true, ...plan, unreached };
}

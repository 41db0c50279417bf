import { checked } from "../../domain/check.js";
import { eraseSchema, type Sender } from "../../domain/command.js";
import { refuse } from "../../domain/errors.js";
import { isErased } from "../../domain/thread.js";
import type { eraseReasons } from "../../domain/vocabulary.js";
import type { Engine } from "../../handlers/commands/engine.js";
import { loadEvents, requireEvents, type Storage } from "../../handlers/storage.js";
import { parentOf } from "../../projections/rows.js";
import { descendantsOf } from "./descendants.js";

export type EraseReason = (typeof eraseReasons)[number];

export interface ErasurePlan {
  readonly threads: readonly string[];
  /** Their forks and follow-ups, which go with them. */
  readonly forks: readonly string[];
  /** Threads that these were forked from or follow up. They hold the same words, and stay. */
  readonly parents: readonly string[];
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
  return { threads, forks: [...descendants.keys()], parents: [...parents] };
}

export async function carryOut(
  engine: Engine,
  plan: ErasurePlan,
  reason: EraseReason,
  sender: Sender,
  actor?: string,
): Promise<Erased> {
  checked(eraseSchema, { reason }, "");
  const replies = await Promise.all(
    plan.threads.map((threadId) => engine.send({ type: "erase", threadId, actor, data: { reason } }, sender)),
  );
  for (const reply of replies) if (!reply.ok) refuse(reply.error.code, reply.error.message);
  const unreached = [
    ...plan.parents.map((parent) => `thread ${parent}, the parent of an erased thread`),
    "backups, bundles and exports that were made before now",
    "Kafka's topics, until their messages expire",
    engine.beyondErasure,
  ];
  return { ok: true, ...plan, unreached };
}

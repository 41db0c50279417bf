import type { LedgerEvent } from "../domain/facts.js";
import type { Engine } from "../handlers/commands/engine.js";
import type { Filter } from "../projections/filters.js";
import type { BackupLine } from "./backup/check-backup.js";
import type { Restored } from "./backup/restore.js";
import type { Bundle } from "./bundles/bundle.js";
import type { VerifiedBundle } from "./bundles/verify-bundle.js";
import { type Checkpoint, latestCheckpoint } from "./checkpoints/signing.js";
import type { Witness } from "./checkpoints/witness.js";
import type { Erased, EraseReason } from "./erasure/erase.js";
import type { Verified } from "./verify/problems.js";

export type { Bundle, Checkpoint, Erased, Restored, Verified, VerifiedBundle, Witness };

type Events = Iterable<LedgerEvent> | AsyncIterable<LedgerEvent>;

export interface AuditMethods {
  verify(witness?: Witness): Promise<Verified>;
  checkpoint(): Promise<Checkpoint>;
  /** With `checkpoint`, the bundle also proves that it extends that earlier one. */
  bundle(threadId: string, options?: { checkpoint?: string }): Promise<Bundle>;
  /** Takes thread ids, or a filter as `list` does. With `dryRun` it only says what would be erased. */
  erase(
    threads: string | readonly string[] | Filter,
    options: { reason: EraseReason; actor?: string; dryRun?: boolean },
  ): Promise<Erased>;
  /** Takes what another ledger's `log()` gives. */
  restore(events: Events, witness?: Witness): Promise<Restored>;
}

async function* numbered(events: Events): AsyncGenerator<BackupLine[]> {
  let line = 0;
  for await (const value of events) yield [{ line: ++line, value }];
}

/** Checks a parsed bundle. It needs no ledger. */
export const verifyBundle = async (bundle: unknown, witness: Witness): Promise<VerifiedBundle> =>
  (await import("./bundles/verify-bundle.js")).verifyBundle(bundle, witness);

export const auditMethods = (engine: Engine): AuditMethods => ({
  verify: async (witness) => (await import("./verify/verify.js")).verify(engine, witness),
  checkpoint: () => latestCheckpoint(engine),
  bundle: async (threadId, options) =>
    (await import("./bundles/bundle.js")).makeBundle(engine, threadId, options?.checkpoint),
  async erase(threads, options) {
    const { carryOut, chooseThreads, planErasure } = await import("./erasure/erase.js");
    const named = typeof threads === "string" || Array.isArray(threads);
    const plan = await (named
      ? planErasure(engine, [threads].flat())
      : chooseThreads(engine, (threads ?? {}) as Filter));
    if (options?.dryRun) return { ok: true, ...plan, unreached: [] };
    return carryOut(engine, plan, options?.reason, { via: "library", role: "principal" }, options?.actor);
  },
  async restore(events, witness = {}) {
    const [{ checkBackup }, { loadBackup }] = await Promise.all([
      import("./backup/check-backup.js"),
      import("./backup/restore.js"),
    ]);
    const backup = await checkBackup(numbered(events), witness, engine.inMemory ? "memory" : "disk");
    using _ = backup.staging;
    return await engine.upkeep.without(() => loadBackup(engine, backup));
  },
});

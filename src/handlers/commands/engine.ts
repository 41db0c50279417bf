import { startUpkeep, type Upkeep } from "../../audit/checkpoints/upkeep.js";
import { createEraser } from "../../audit/erasure/eraser.js";
import { checkAccess } from "../../domain/access.js";
import { checked } from "../../domain/check.js";
import { type Reply, readCommand, type Sender } from "../../domain/command.js";
import type { Circumstances } from "../../domain/decide.js";
import { problemOf } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { type Settings, settingsSchema } from "../../domain/settings.js";
import type { StoreOptions } from "../../stores/open.js";
import type { Presence } from "../../stores/store.js";
import { openStorage, type Storage } from "../storage.js";
import { newThreadId, randomHex } from "./random.js";
import { refusal } from "./replies.js";
import { snapshot } from "./snapshot.js";
import { createWriter, type Executed } from "./writer.js";

export interface SendOptions {
  /** A fork convenes with its parent's seed and settings. */
  readonly inherited?: Omit<Circumstances, "sender">;
  /** @deprecated `execute` gives the thread. */
  readonly onAccepted?: ((events: readonly LedgerEvent[]) => void) | undefined;
}

/** A ledger opened for writing. Every way in sends its commands through here. */
export interface Engine extends Storage {
  readonly settings: Settings;
  /**
   * Never rejects: every failure is a reply. Commands need not be awaited one by one, as each thread's are decided
   * in the order of the calls.
   */
  execute(command: unknown, sender: Sender, options?: SendOptions): Promise<Executed>;
  /** As `execute`, for a caller that needs only the reply. */
  send(command: unknown, sender: Sender, options?: SendOptions): Promise<Reply>;
  readonly upkeep: Omit<Upkeep, "end">;
}

export function engineOn(storage: Storage, settings: Settings): Engine {
  const writer = createWriter(storage.store);
  const eraser = createEraser(storage, writer);
  const upkeep = startUpkeep(storage, eraser.finishPending);
  const execute: Engine["execute"] = (sent, sender, options) => {
    try {
      const command = readCommand(snapshot(sent), newThreadId);
      checkAccess(command, sender.role, settings);
      const seed = command.type === "convene" ? Number.parseInt(randomHex(4), 16) : 0;
      const stored = writer.write(command, { sender, settings, seed, ...options?.inherited });
      if (command.type === "erase") return eraser.afterErase(stored);
      const origin = command.type === "convene" ? sender.origin : undefined;
      return origin?.kind === "fork" ? eraser.afterFork(stored, origin.parent) : stored;
    } catch (error) {
      return Promise.resolve({ reply: refusal(sent, problemOf(error)) });
    }
  };
  return {
    ...storage,
    settings,
    upkeep,
    execute,
    send: (command, sender, options) =>
      execute(command, sender, options).then(({ reply, after }) => {
        if (after) options?.onAccepted?.(after.events);
        return reply;
      }),
    async close() {
      await writer.idle();
      await eraser.idle();
      await upkeep.end();
      await storage.close();
    },
  };
}

export async function openEngine(
  location: string,
  presence: Presence,
  { policy, routing, actions }: Settings,
  options?: StoreOptions,
): Promise<Engine> {
  const settings = structuredClone(checked(settingsSchema, { policy, routing, actions }, "", "INVALID_CONFIG"));
  const engine = engineOn(await openStorage(location, presence, options), settings);
  await engine.upkeep.resumeErasures();
  return engine;
}

import { checkAccess } from "../domain/access.js";
import { checked } from "../domain/check.js";
import { type Reply, readCommand, type Sender } from "../domain/command.js";
import type { Circumstances } from "../domain/decide.js";
import { problemOf } from "../domain/errors.js";
import { type Settings, settingsSchema } from "../domain/settings.js";
import type { Presence } from "../stores/store.js";
import { newThreadId, randomHex } from "./random.js";
import { refusal } from "./replies.js";
import { snapshot } from "./snapshot.js";
import { openStorage, type Storage } from "./storage.js";
import { createEraser } from "./trust/eraser.js";
import { startUpkeep, type Upkeep } from "./trust/upkeep.js";
import { createWriter, type Writer } from "./writer.js";

/** A ledger opened for writing. Every way in sends its commands through here. */
export interface Engine extends Storage {
  readonly settings: Settings;
  /**
   * Never rejects: every failure is a reply. Commands need not be awaited one by one, as each thread's are decided
   * in the order of the calls. A fork passes `inherited`, to convene with its parent's seed and settings.
   */
  send(command: unknown, sender: Sender, inherited?: Omit<Circumstances, "sender">): Promise<Reply>;
  readonly recall: Writer["recall"];
  readonly upkeep: Omit<Upkeep, "end">;
}

export function engineOn(storage: Storage, settings: Settings): Engine {
  const writer = createWriter(storage.store);
  const eraser = createEraser(storage, writer);
  const upkeep = startUpkeep(storage, eraser.finishPending);
  return {
    ...storage,
    settings,
    recall: writer.recall,
    upkeep,
    send(sent, sender, inherited) {
      try {
        const command = readCommand(snapshot(sent), newThreadId);
        checkAccess(command, sender.role, settings);
        const seed = command.type === "convene" ? Number.parseInt(randomHex(4), 16) : 0;
        const stored = writer.write(command, { sender, settings, seed, ...inherited });
        if (command.type === "erase") return eraser.afterErase(stored);
        const origin = command.type === "convene" ? sender.origin : undefined;
        return origin?.kind === "fork" ? eraser.afterFork(stored, origin.parent) : stored;
      } catch (error) {
        return Promise.resolve(refusal(sent, problemOf(error)));
      }
    },
    async close() {
      await writer.idle();
      await eraser.idle();
      await upkeep.end();
      await storage.close();
    },
  };
}

export async function openEngine(location: string, presence: Presence, { policy, routing }: Settings): Promise<Engine> {
  const settings = structuredClone(checked(settingsSchema, { policy, routing }, "", "INVALID_CONFIG"));
  const engine = engineOn(await openStorage(location, presence), settings);
  await engine.upkeep.resumeErasures();
  return engine;
}

import { problemOf } from "../domain/errors.js";
import type { Upkeep } from "../handlers/commands/engine.js";
import type { Storage } from "../stores/storage.js";
import { signLog } from "./checkpoints/signing.js";

const EVERY_MS = 3000;
const STILL_PENDING = "An erasure is still pending";

/** It runs on a timer of its own, so that no command waits for it. `end` signs for the last time. */
export function startUpkeep(
  storage: Storage,
  finishErasures: () => Promise<unknown>,
): Upkeep & { end(): Promise<void> } {
  const { store, key, inMemory } = storage;
  let pauses = 0;
  let roundsPending = 0;
  const told = new Set<string>();
  let signedAt: string | undefined;
  let running: Promise<void> | undefined;

  /** The commands are stored whatever happens here, so a failure is told once and the work is tried again later. */
  async function attempt(what: string, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const { code, message } = problemOf(error);
      // The commands' own replies say when the store is down.
      if (code === "STORE_UNAVAILABLE" || told.has(message)) return;
      told.add(message);
      process.emitWarning(`${what}. ${message}`, "CouncilWarning");
    }
  }

  const resumeErasures = (): Promise<void> =>
    attempt(STILL_PENDING, async () => {
      if ((await store.pendingErasures()).length > 0) await finishErasures();
    });

  const signNew = (): Promise<void> =>
    attempt("The newest events are stored but not signed", async () => {
      if (!key || (await store.head()) === signedAt) return;
      signedAt = (await signLog(storage)).last?.position;
    });

  /** Another process may be at work on a pending erasure, so it is left alone for a round. */
  const resumeStalled = (): Promise<void> =>
    attempt(STILL_PENDING, async () => {
      roundsPending = (await store.pendingErasures()).length > 0 ? roundsPending + 1 : 0;
      if (roundsPending < 2) return;
      roundsPending = 0;
      await finishErasures();
    });

  async function round(): Promise<void> {
    await resumeStalled();
    await signNew();
    running = undefined;
  }

  const timer = inMemory
    ? undefined
    : setInterval(() => {
        if (pauses === 0) running ??= round();
      }, EVERY_MS).unref();

  return {
    resumeErasures,
    async without(work) {
      pauses++;
      try {
        await running;
        const result = await work();
        await resumeErasures();
        return result;
      } finally {
        pauses--;
      }
    },
    async end() {
      clearInterval(timer);
      await running;
      if (!inMemory) await signNew();
    },
  };
}

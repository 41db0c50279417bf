import { problemOf } from "../../domain/errors.js";
import type { OpenedStore } from "../../stores/open.js";
import { fileBytes } from "../../stores/trust/file-size.js";
import { keyPlaceOf } from "../../stores/trust/signing-key.js";
import { seal } from "./sealing.js";

const EVERY_MS = 3000;
/** A slow disk's pace of rewriting the ledger. */
const BYTES_A_ROUND = 50e6;

const STILL_PENDING = "An erasure is still pending";

export interface Upkeep {
  /** Takes up the erasures that others left pending. What it cannot finish stays pending, and it never rejects. */
  resumeErasures(): Promise<void>;
  /** For a restore, whose order an erasure's events must not enter. Erasures are taken up once it has succeeded. */
  without<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Seals for the last time. */
  end(): Promise<void>;
}

/** What a writer does unasked, on a timer of its own so that no command waits for it: sealing, and ending erasures. */
export function startUpkeep(opened: OpenedStore, finishErasures: () => Promise<unknown>): Upkeep {
  const { store, filePrefix, remote } = opened;
  // Nobody else can see a ledger in memory, so it is sealed only when asked.
  const inMemory = !remote && filePrefix === undefined;
  let pauses = 0;
  let roundsPending = 0;
  const told = new Set<string>();
  let sealedAt: string | undefined;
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

  const sealNew = (): Promise<void> =>
    attempt("The newest events are stored but not sealed", async () => {
      if (!keyPlaceOf(opened) || (await store.head()) === sealedAt) return;
      sealedAt = (await seal(opened)).last?.position;
    });

  /** Another process may be at work on a pending erasure, so it is left for as long as a rewrite could take. */
  const resumeStalled = (): Promise<void> =>
    attempt(STILL_PENDING, async () => {
      roundsPending = (await store.pendingErasures()).length > 0 ? roundsPending + 1 : 0;
      if (roundsPending === 0 || roundsPending < 2 + Math.floor(fileBytes(opened) / BYTES_A_ROUND)) return;
      roundsPending = 0;
      await finishErasures();
    });

  async function round(): Promise<void> {
    await resumeStalled();
    await sealNew();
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
      if (!inMemory) await sealNew();
    },
  };
}

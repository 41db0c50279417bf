import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { LedgerError, type Problem } from "../../domain/errors.js";
import type { OpenedStore } from "../../stores/open.js";
import { fileBytes } from "../../stores/trust/file-size.js";
import type { Findings } from "./problems.js";
import type { Share } from "./share-check.js";

// From the package's root, which the sources and the build have in common.
const SCRIPT = new URL("../../../dist/audit/verify/share-thread.js", import.meta.url);

export interface ShareJob extends Share {
  readonly file: string;
}

export type ShareOutcome = Findings | { readonly failure: Problem };

/** A worker pays for its start from about 100 MB of ledger on. Each reads the whole log, so more than four gain little. */
export const usefulShares = (opened: OpenedStore): number =>
  Math.min(4, availableParallelism(), 1 + Math.floor(fileBytes(opened) / 100e6));

export interface ShareWorker {
  readonly findings: Promise<Findings>;
  stop(): Promise<unknown>;
}

export function checkInWorker(workerData: ShareJob): ShareWorker {
  const worker = new Worker(SCRIPT, { workerData, execArgv: [] });
  const findings = new Promise<Findings>((resolve, reject) => {
    worker.on("error", reject);
    worker.on("exit", () => reject(new Error("A part of the check ended without a result.")));
    worker.on("message", (outcome: ShareOutcome) =>
      "failure" in outcome ? reject(new LedgerError(outcome.failure.code, outcome.failure.message)) : resolve(outcome),
    );
  });
  return { findings, stop: () => worker.terminate() };
}

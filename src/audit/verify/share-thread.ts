import { parentPort, workerData } from "node:worker_threads";
import { problemOf } from "../../domain/errors.js";
import { openStorage } from "../../handlers/storage.js";
import { faultList } from "./problems.js";
import { checkShare } from "./share-check.js";
import type { ShareJob, ShareOutcome } from "./share-workers.js";

async function run(job: ShareJob): Promise<ShareOutcome> {
  const faults = faultList();
  const storage = await openStorage(job.file, "existing");
  await checkShare(storage, job, faults.report).finally(storage.close);
  return faults.findings();
}

parentPort?.postMessage(await run(workerData).catch((error: unknown) => ({ failure: problemOf(error) })));

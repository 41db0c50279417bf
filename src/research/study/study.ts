import { once } from "node:events";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { refuse } from "../../domain/errors.js";
import type { OnProgress, Storage } from "../../handlers/storage.js";
import { checkedOptions } from "./check-options.js";
import type { StudyOptions } from "./question.js";
import { resultOf, type Study } from "./result.js";
import { countShare } from "./share.js";
import { merged } from "./sums.js";
import type { Totals } from "./totals.js";
import type { Done, Job } from "./worker.js";

/** Below this a worker takes longer to start than it saves. */
const BYTES_A_SHARE = 32 * 1024 * 1024;
/** Each worker has a heap of its own. */
const MOST_SHARES = 3;

/** Parsing the log is most of the work, so a large file's threads are shared out among the cores. */
function sharesFor({ remote, filePrefix }: Storage): number {
  if (remote || filePrefix === undefined) return 1;
  const bytes = statSync(filePrefix, { throwIfNoEntry: false })?.size ?? 0;
  return Math.min(MOST_SHARES, availableParallelism(), Math.ceil(bytes / BYTES_A_SHARE));
}

async function totalsFrom(worker: Worker): Promise<Totals> {
  const [done] = (await once(worker, "message")) as [Done];
  return "totals" in done ? done.totals : refuse(done.problem.code, done.problem.message);
}

export async function countInShares(
  { store, filePrefix }: Storage,
  options: StudyOptions,
  of: number,
  onProgress?: OnProgress,
): Promise<Totals> {
  if (of < 2 || filePrefix === undefined) return countShare(store, options, undefined, onProgress);
  const workers = Array.from({ length: of - 1 }, (_, place) => {
    const workerData: Job = { file: filePrefix, options, share: { part: place + 1, of } };
    // The host's own flags, such as --input-type, need not suit a worker.
    return new Worker(new URL("./worker.js", import.meta.url), { workerData, execArgv: [] });
  });
  try {
    const own = countShare(store, options, { part: 0, of }, onProgress);
    return (await Promise.all([own, ...workers.map(totalsFrom)])).reduce(merged);
  } finally {
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

/** Answers from the log alone: it calls no model and writes nothing. */
export async function study(storage: Storage, asked: StudyOptions = {}, onProgress?: OnProgress): Promise<Study> {
  const options = await checkedOptions(asked);
  return resultOf(await countInShares(storage, options, sharesFor(storage), onProgress), options);
}

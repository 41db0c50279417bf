import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { OnProgress, Storage } from "../../handlers/storage.js";
import { callsTo } from "../../stores/thread-calls.js";
import { type Collection, collect, joined, type Query } from "./collect.js";
import { figuresOf, type Study } from "./figures.js";
import { checkedOptions, type StudyOptions } from "./options.js";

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

export async function collectAll(
  storage: Storage,
  options: Query,
  onProgress?: OnProgress,
  of = sharesFor(storage),
): Promise<Collection> {
  const workers = Array.from({ length: of - 1 }, () =>
    callsTo<"collect">("research/study/worker.js", storage.filePrefix),
  );
  try {
    const others = workers.map((worker, place) => worker.call<Collection>("collect", options, { part: place + 1, of }));
    return joined(
      await Promise.all([collect(storage.store, options, of > 1 ? { part: 0, of } : undefined, onProgress), ...others]),
    );
  } finally {
    await Promise.all(workers.map((worker) => worker.close()));
  }
}

/** Answers from the log alone: it calls no model and writes nothing. */
export async function study(storage: Storage, asked: StudyOptions = {}, onProgress?: OnProgress): Promise<Study> {
  const options = await checkedOptions(asked);
  return figuresOf(await collectAll(storage, options, onProgress), options);
}

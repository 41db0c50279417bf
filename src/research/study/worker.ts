import { parentPort, workerData } from "node:worker_threads";
import { type Problem, problemOf } from "../../domain/errors.js";
import { openStore } from "../../stores/open.js";
import type { Scan } from "../../stores/store.js";
import type { StudyOptions } from "./question.js";
import { countShare } from "./share.js";
import type { Totals } from "./totals.js";

export interface Job {
  readonly file: string;
  readonly options: StudyOptions;
  readonly share: Scan["share"];
}

export type Done = { readonly totals: Totals } | { readonly problem: Problem };

async function work({ file, options, share }: Job): Promise<Done> {
  const { store } = await openStore(file, "existing");
  return { totals: await countShare(store, options, share).finally(() => store.close()) };
}

parentPort?.postMessage(await work(workerData).catch((error: unknown): Done => ({ problem: problemOf(error) })));

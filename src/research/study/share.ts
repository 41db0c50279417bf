import type { OnProgress } from "../../handlers/storage.js";
import type { EventStore, Scan } from "../../stores/store.js";
import { countRecorded, type Events } from "./count-recorded.js";
import type { StudyOptions } from "./question.js";
import type { Totals } from "./totals.js";

/** Counts one share of the log's threads, or all of them. */
export async function countShare(
  store: EventStore,
  options: StudyOptions,
  share: Scan["share"],
  onProgress?: OnProgress,
): Promise<Totals> {
  async function* events(): Events {
    let done = 0;
    for await (const batch of store.readAll({ withText: false, share })) {
      yield batch;
      done += batch.length;
      onProgress?.(done * (share?.of ?? 1));
    }
  }
  const count = options.policy ? (await import("./count-replayed.js")).countReplayed : countRecorded;
  return count(events(), options, store);
}

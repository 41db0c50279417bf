import type { OnProgress, Storage } from "../../handlers/storage.js";
import type { Scan } from "../../stores/store.js";
import { type Collection, collect, joined, type Query, type Share } from "./collect.js";
import { figuresOf, type Study } from "./figures.js";
import { checkedOptions, type StudyOptions } from "./options.js";

/** A worker's job. */
export const collectShare = ({ store }: Storage, options: Query, share: Scan["share"]): Promise<Share> =>
  collect(store, options, share);

/** Parsing the log is most of the work, so a large file's threads are shared out among the cores. */
export async function collectAll(
  { store, workers }: Storage,
  options: Query,
  onProgress?: OnProgress,
  of = workers?.usefulShares() ?? 1,
): Promise<Collection> {
  if (!workers || of === 1) return joined([await collect(store, options, undefined, onProgress)]);
  const stop = new AbortController();
  const others = Array.from({ length: of - 1 }, (_, place) =>
    workers.run<Share>("research/study/study.js", "collectShare", [options, { part: place + 1, of }], stop.signal),
  );
  const own = collect(store, options, { part: 0, of }, onProgress);
  return joined(await Promise.all([own, ...others]).finally(() => stop.abort()));
}

/** Answers from the log alone: it calls no model and writes nothing. */
export async function study(storage: Storage, asked: StudyOptions = {}, onProgress?: OnProgress): Promise<Study> {
  const options = await checkedOptions(asked);
  return figuresOf(await collectAll(storage, options, onProgress), options);
}

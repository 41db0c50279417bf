import { deserialize, serialize } from "node:v8";
import { deflateSync, inflateSync } from "node:zlib";
import type { OnProgress, Storage } from "../../handlers/storage.js";
import type { Scan } from "../../stores/store.js";
import { type Collection, collect, joined, type Query } from "./collect.js";
import { figuresOf, type Study } from "./figures.js";
import { checkedOptions, type StudyOptions } from "./options.js";

type Packed = Omit<Collection, "cases"> & { readonly packs: readonly Uint8Array[] };

const CASES_A_PACK = 1000;

/** A worker's job. Its cases travel compressed, so that they are never in both heaps and in a message at once. */
export async function collectShare({ store }: Storage, options: Query, share: Scan["share"]): Promise<Packed> {
  const { cases, ...rest } = await collect(store, options, share);
  const packs: Uint8Array[] = [];
  // Copied, since zlib's result may be a view of a far larger buffer.
  while (cases.length > 0)
    packs.push(new Uint8Array(deflateSync(serialize(cases.splice(0, CASES_A_PACK)), { level: 1 })));
  return { ...rest, packs };
}

const unpacked = ({ packs, ...rest }: Packed): Collection => ({
  ...rest,
  cases: packs.flatMap((pack) => deserialize(inflateSync(pack))),
});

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
    workers.run<Packed>("research/study/study.js", "collectShare", [options, { part: place + 1, of }], stop.signal),
  );
  const own = collect(store, options, { part: 0, of }, onProgress);
  const [first, rest] = await Promise.all([own, Promise.all(others)]).finally(() => stop.abort());
  return joined([first, ...rest.map(unpacked)]);
}

/** Answers from the log alone: it calls no model and writes nothing. */
export async function study(storage: Storage, asked: StudyOptions = {}, onProgress?: OnProgress): Promise<Study> {
  const options = await checkedOptions(asked);
  return figuresOf(await collectAll(storage, options, onProgress), options);
}

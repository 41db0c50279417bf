import { addAbortListener } from "node:events";
import type { Cluster, Kafka, KafkaMessage } from "kafkajs";
import { LRUCache } from "lru-cache";
import { partitionOf } from "./cluster.js";
import { busFault } from "./connection.js";
import type { BusRecord } from "./shapes.js";
import { type Offsets, offsetsAt, type Reader, tail } from "./tail.js";
import { FIRST_HASH } from "./topics.js";

export interface Clearances {
  /** Call before sending a `convene`. Its result, given the first event's hash, spares a later wait the topic's past. */
  beforeConvening(threadId: string): (firstHash: string, duplicate: boolean) => void;
  await(threadId: string, signal: AbortSignal | undefined): Promise<BusRecord>;
  /** Resolves once `stop` has ended all reading. */
  ended(): Promise<unknown>;
}

interface Wait extends PromiseWithResolvers<BusRecord> {
  readonly partition: number;
  readonly firstHash: string | undefined;
  /** Where the reader must go back to for it, until it has. */
  from: number | undefined;
  latest?: BusRecord;
}

const REFRESH_MS = 10_000;

function recordIn({ value }: KafkaMessage): BusRecord | undefined {
  try {
    const record = JSON.parse(String(value));
    return ["pending", "go", "no-go"].includes(record.clearance) ? record : undefined;
  } catch {
    return undefined;
  }
}

/** The feed may repeat itself, and a ledger that was replaced may have used the same id. */
const supersedes = (record: BusRecord, earlier: BusRecord | undefined): boolean =>
  !earlier ||
  (record.convenedAt === earlier.convenedAt ? record.events >= earlier.events : record.convenedAt > earlier.convenedAt);

/** All of a client's waits share one reader of the records topic, which reads only the partitions that they need. */
export async function followClearances(
  kafka: Kafka,
  cluster: Cluster,
  topic: string,
  stop: AbortSignal,
): Promise<Clearances> {
  const convened = new LRUCache<string, { readonly from: Offsets; readonly firstHash: string }>({ max: 10_000 });
  const waits = new Map<string, Set<Wait>>();
  const allWaits = (): Wait[] => [...waits.values()].flatMap((set) => [...set]);
  let ends = await offsetsAt(cluster, topic, "end");
  let refreshedAt = Date.now();
  let refreshing: Promise<unknown> | undefined;
  let tailing: Promise<void> | undefined;

  function rejectAll(reason: unknown): void {
    for (const { reject } of allWaits()) reject(reason);
  }
  stop.addEventListener("abort", () => rejectAll(stop.reason));

  function rewind(wait: Wait): void {
    const { partition, from = 0 } = wait;
    reader.offsets.set(partition, Math.min(from, reader.offsets.get(partition) ?? from));
    wait.from = undefined;
  }

  const reader: Reader = {
    offsets: new Map(),
    read(partition, messages, atEnd) {
      for (const message of messages) {
        for (const wait of waits.get(String(message.key)) ?? []) {
          if (wait.firstHash && wait.firstHash !== String(message.headers?.[FIRST_HASH])) continue;
          const record = recordIn(message);
          if (record && supersedes(record, wait.latest)) wait.latest = record;
        }
      }
      const here = allWaits().filter((wait) => wait.partition === partition);
      if (here.length === 0) reader.offsets.delete(partition);
      if (!atEnd) return;
      for (const wait of here) {
        // Only from the end does it go back, so that a stream of new waits cannot starve the old ones.
        if (wait.from !== undefined) rewind(wait);
        else if (wait.latest && wait.latest.clearance !== "pending") wait.resolve(wait.latest);
      }
    },
    onFault(error) {
      const fault = busFault(error);
      if (fault.code === "INVALID_CONFIG") rejectAll(fault);
    },
  };

  function refreshEnds(): void {
    if (Date.now() - refreshedAt < REFRESH_MS) return;
    refreshedAt = Date.now();
    // Older offsets are as right, and only slower.
    refreshing = offsetsAt(cluster, topic, "end").then(
      (offsets) => (ends = offsets),
      () => {},
    );
  }

  return {
    beforeConvening(threadId) {
      const from = ends;
      refreshEnds();
      // A duplicate may have been convened, and closed, long ago.
      return (firstHash, duplicate) => convened.set(threadId, { from: duplicate ? new Map() : from, firstHash });
    },
    async await(threadId, signal) {
      stop.throwIfAborted();
      signal?.throwIfAborted();
      const known = convened.get(threadId);
      const partition = partitionOf(threadId, ends.size);
      const from = known?.from.get(partition) ?? 0;
      const wait: Wait = { partition, from, firstHash: known?.firstHash, ...Promise.withResolvers<BusRecord>() };
      const ofThread = waits.getOrInsert(threadId, new Set()).add(wait);
      using _givingUp = signal && addAbortListener(signal, () => wait.reject(signal.reason));
      if (from >= (reader.offsets.get(partition) ?? 0)) rewind(wait);
      tailing ??= tail(kafka, topic, reader, stop);
      return await wait.promise.finally(() => {
        ofThread.delete(wait);
        if (ofThread.size === 0) waits.delete(threadId);
      });
    },
    ended: () => Promise.all([tailing, refreshing]),
  };
}

import type { Direction, Position, ResolvedEvent, StreamingRead } from "@eventstore/db-client";
import { messageOf } from "../../domain/errors.js";
import type { Address } from "./address.js";
import { createAttempts } from "./attempts.js";
import { createClient, esdb } from "./client.js";
import type { Entry, NewEntry } from "./entries.js";

const MOST_PAGE_BYTES = 8 * 1024 * 1024;

export type Placed = Entry & { readonly position: Position };

/** The few calls that a ledger makes, each sent to the leader, timed and retried. */
export interface Connection {
  /** Appends if the stream has this length. If it has another, resolves to that one. */
  append(stream: string, entries: NewEntry[], length: number | "any"): Promise<number | undefined>;
  /** As `append`, for a stream that may have a tombstone. */
  appendUnlessGone(stream: string, entries: NewEntry[], length: number): Promise<number | undefined | "gone">;
  read(stream: string, from?: number, count?: number): Promise<Entry[]>;
  readUnlessGone(stream: string): Promise<Entry[] | "gone">;
  readLast(stream: string): Promise<Entry | undefined>;
  /** A page of `$all`, cut short if it grows large. A forward read includes the entry at `from`. */
  readAll(from: Position | "start" | "end", direction: Direction, count: number): Promise<Placed[]>;
  /** The entry at a position that may not be this server's. */
  readAt(position: Position): Promise<Placed | undefined>;
  tombstone(stream: string): Promise<void>;
  close(): Promise<void>;
}

/** The client ignores a read's deadline, and ends a cancelled read as if it were whole. So the timer is ours. */
function collect(read: StreamingRead<ResolvedEvent>, silenceMs: number, mostBytes = Infinity): Promise<Entry[]> {
  return new Promise((resolve, reject) => {
    const entries: Entry[] = [];
    let bytes = 0;
    const abandon = (): void => {
      clearTimeout(timer);
      read.off("data", take);
      read.cancel().catch(() => {});
    };
    const timer = setTimeout(() => {
      reject(new Error(`no answer in ${silenceMs} ms`));
      abandon();
    }, silenceMs);
    const take = ({ event }: ResolvedEvent): void => {
      timer.refresh();
      if (!event) return;
      entries.push(event);
      if (event.data instanceof Uint8Array) bytes += event.data.length;
      // The first entry may be the last of the page before, so it takes two to get anywhere.
      if (bytes < mostBytes || entries.length < 2) return;
      resolve(entries);
      abandon();
    };
    read.on("data", take);
    read.on("end", () => {
      clearTimeout(timer);
      resolve(entries);
    });
    read.on("error", (error) => {
      clearTimeout(timer);
      if (error instanceof esdb.StreamNotFoundError) resolve([]);
      else reject(error);
    });
  });
}

function asGone(error: unknown): "gone" {
  if (error instanceof esdb.StreamDeletedError) return "gone";
  throw error;
}

export function connect(address: Address): Connection {
  const { calls, close } = createClient(address);
  const { run, stop } = createAttempts(address);
  const always = { credentials: address.credentials, requiresLeader: true };

  async function append(stream: string, entries: NewEntry[], length: number | "any"): Promise<number | undefined> {
    const expectedRevision = length === "any" ? length : length === 0 ? "no_stream" : BigInt(length - 1);
    try {
      await calls.appendToStream(stream, entries, { ...always, expectedRevision });
      return undefined;
    } catch (error) {
      if (!(error instanceof esdb.WrongExpectedVersionError)) throw error;
      return error.actualVersion === "no_stream" ? 0 : Number(error.actualVersion) + 1;
    }
  }
  const read = (stream: string, options: Parameters<typeof calls.readStream>[1] = {}): Promise<Entry[]> =>
    collect(calls.readStream(stream, { ...always, ...options }), address.deadlineMs);
  const readAll: Connection["readAll"] = (fromPosition, direction, maxCount) =>
    collect(
      calls.readAll({ ...always, fromPosition, direction, maxCount }),
      address.deadlineMs,
      MOST_PAGE_BYTES,
    ) as Promise<Placed[]>;

  return {
    append: (...write) => run(() => append(...write)),
    appendUnlessGone: (...write) => run(() => append(...write).catch(asGone)),
    read: (stream, from = 0, maxCount) => run(() => read(stream, { fromRevision: BigInt(from), maxCount })),
    readUnlessGone: (stream) => run(() => read(stream).catch(asGone)),
    readLast: async (stream) =>
      (await run(() => read(stream, { fromRevision: "end", direction: "backwards", maxCount: 1 })))[0],
    readAll: (...page) => run(() => readAll(...page)),
    async readAt(position) {
      const [entry] = await run(() =>
        readAll(position, "forwards", 1).catch((error: unknown) => {
          // Only the words tell this from an election, which has the same status. Older servers use the second form.
          if (/invalid position|Unexpected ReadAllResult/i.test(messageOf(error))) return [];
          throw error;
        }),
      );
      return entry?.position.commit === position.commit && entry.position.prepare === position.prepare
        ? entry
        : undefined;
    },
    tombstone: async (stream) => void (await run(() => calls.tombstoneStream(stream, always).catch(asGone))),
    close() {
      stop();
      return close();
    },
  };
}

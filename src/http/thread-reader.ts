import { LRUCache } from "lru-cache";
import { sizeOf } from "../handlers/storage.js";
import { openStorage } from "../open.js";
import type { Storage } from "../stores/storage.js";
import { type InWorker, startWorker } from "../stores/worker.js";
import { threadReads } from "./thread-reads.js";

type Reads = typeof threadReads;
type Values<Name extends keyof Reads> =
  Parameters<Reads[Name]> extends [unknown, unknown, ...infer Rest] ? Rest : never;

export interface ThreadReader {
  /** Resolves to the answer as JSON. */
  read<Name extends keyof Reads>(name: Name, threadId: string, ...values: Values<Name>): Promise<string | Uint8Array>;
  close(): Promise<void>;
}

/** Up to here, no read of a thread holds the event loop for more than a few tens of milliseconds. */
export const SMALL_THREAD_CHARACTERS = 256 * 1024;
const IDLE_MS = 60_000;
const IS_LARGE = Symbol("the thread is large");

const readAsJson = async (storage: Storage, name: keyof Reads, ...values: unknown[]): Promise<string> =>
  JSON.stringify(await (threadReads[name] as (...values: unknown[]) => unknown)(storage, ...values));

/** The worker's side. */
export async function openReader(location: string) {
  const storage = await openStorage(location, "existing");
  const read = async (name: keyof Reads, ...values: unknown[]): Promise<Uint8Array> =>
    new TextEncoder().encode(await readAsJson(storage, name, ...values));
  return { read, close: storage.close };
}

/** Reads small threads here and large ones in a worker, which opens the store at `location` for itself. */
export function threadReader(storage: Storage, location: string): ThreadReader {
  const large = new LRUCache<string, true>({ max: 10_000 });
  let worker: InWorker<Awaited<ReturnType<typeof openReader>>> | undefined;
  let idle: NodeJS.Timeout | undefined;

  async function readThread(threadId: string): ReturnType<Storage["store"]["readThread"]> {
    const sealed = await storage.store.readThread(threadId);
    const size = sealed.reduce((sum, event) => sum + sizeOf(event), 0);
    if (size <= SMALL_THREAD_CHARACTERS || storage.inMemory) return sealed;
    large.set(threadId, true);
    throw IS_LARGE;
  }
  const smallOnly = { ...storage, store: { ...storage.store, readThread } };

  async function close(): Promise<void> {
    clearTimeout(idle);
    const closing = worker?.close();
    worker = undefined;
    await closing;
  }

  return {
    async read(name, threadId, ...values) {
      try {
        if (!large.get(threadId)) return await readAsJson(smallOnly, name, threadId, ...values);
      } catch (error) {
        if (error !== IS_LARGE) throw error;
      }
      if (!worker || worker.hasEnded()) worker = startWorker("http/thread-reader.js", "openReader", location);
      clearTimeout(idle);
      idle = setTimeout(close, IDLE_MS).unref();
      return worker.call("read", name, threadId, ...values).catch((error) => {
        // A worker that could not open the store would say so for ever.
        if (error.code === "STORE_UNAVAILABLE") void close();
        throw error;
      });
    },
    close,
  };
}

import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { quoted, refuse } from "../domain/errors.js";
import { eventLine } from "../integrity/seal.js";
import type { EventStore } from "../stores/store.js";
import { privateHeaders } from "./respond.js";

export const MAX_STREAMS = 256;
const POLL_MS = 200;
const HEARTBEAT_MS = 5000;
const STALLED_MS = 60_000;
const BEGINNING = "0";

/** The hash ties an id to one log, so that a position from another ledger is not taken for a place in this one. */
const idOf = (position: string, hash: string | undefined): string => `${position}.${hash?.slice(0, 12)}`;

interface Place {
  readonly id: string;
  readonly position: string | undefined;
}

async function startingPlace(store: EventStore, id: string | undefined): Promise<Place> {
  if (id === BEGINNING) return { id, position: undefined };
  if (id === undefined) {
    const position = await store.head();
    return { id: position === undefined ? BEGINNING : idOf(position, await store.hashAt(position)), position };
  }
  const position = /^(.+)\.[0-9a-f]{12}$/.exec(id)?.[1];
  if (position !== undefined && idOf(position, await store.hashAt(position)) === id) return { id, position };
  return refuse("INVALID_INPUT", `This ledger has no event ${quoted(id)}. Resume from 0 to read all of it.`);
}

/**
 * Each client reads the log at its own pace, so a slow one holds one batch and no queue. The events carry no text:
 * what waits in a socket cannot be erased.
 */
async function* frames(
  store: EventStore,
  start: Place,
  thread: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<string> {
  // With this id, a client that is cut off before its first event still resumes without a gap.
  yield `retry: 1000\nid: ${start.id}\n\n`;
  let after = start.position;
  for (let idleSince = Date.now(); ; await sleep(POLL_MS, undefined, { signal })) {
    for await (const batch of store.readAll({ after, withText: false })) {
      after = batch.at(-1)?.position ?? after;
      const wanted = thread === undefined ? batch : batch.filter(({ threadId }) => threadId === thread);
      if (wanted.length > 0) {
        yield wanted.map((event) => `id: ${idOf(event.position, event.hash)}\ndata: ${eventLine(event)}\n\n`).join("");
        idleSince = Date.now();
      }
      // A long catch-up must leave room for other requests.
      await nextTurn(undefined, { signal });
    }
    if (Date.now() - idleSince < HEARTBEAT_MS) continue;
    idleSince = Date.now();
    yield ": heartbeat\n\n";
  }
}

async function pour(source: AsyncIterable<string>, outgoing: ServerResponse, signal: AbortSignal): Promise<void> {
  try {
    for await (const text of source) if (!outgoing.write(text)) await once(outgoing, "drain", { signal });
  } catch {
    // The client left, the server stops or the store failed. A client that is still there reconnects, and learns which.
  }
  if (outgoing.writableLength > 0) outgoing.destroy();
  else outgoing.end();
}

export interface Streams {
  /** Resolves once the stream has begun. */
  open(outgoing: ServerResponse, lastId: string | undefined, thread: string | undefined): Promise<void>;
  count(): number;
  close(): void;
}

export function eventStreams(store: EventStore): Streams {
  const open = new Set<AbortController>();
  let closed = false;
  return {
    async open(outgoing, lastId, thread) {
      const start = await startingPlace(store, lastId);
      if (closed) refuse("STORE_UNAVAILABLE", "The server is stopping. Connect again later.");
      if (open.size >= MAX_STREAMS) refuse("STORE_UNAVAILABLE", `${MAX_STREAMS} streams are open. Try again later.`);
      if (outgoing.destroyed) return;
      const ending = new AbortController();
      open.add(ending);
      outgoing.on("close", () => ending.abort());
      outgoing.setTimeout(STALLED_MS, () => outgoing.destroy());
      outgoing.writeHead(200, { ...privateHeaders("text/event-stream"), "x-accel-buffering": "no" });
      void pour(frames(store, start, thread, ending.signal), outgoing, ending.signal).then(() => open.delete(ending));
    },
    count: () => open.size,
    close() {
      closed = true;
      for (const ending of open) ending.abort();
    },
  };
}

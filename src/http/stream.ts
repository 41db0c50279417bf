import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { z } from "zod";
import { quoted, refuse } from "../domain/errors.js";
import { headCursor, subscribe } from "../handlers/subscription.js";
import { eventLine } from "../integrity/seal.js";
import type { Drafts, Update } from "../service/drafts.js";
import type { Cursor, EventStore } from "../stores/store.js";
import type { streamQuery } from "./parameters.js";
import { endOf, privateHeaders } from "./respond.js";

export const MAX_STREAMS = 256;
const HEARTBEAT_MS = 5000;
const STALLED_MS = 60_000;
const BEGINNING = "0";

/** The hash ties an id to one log, so that a position from another ledger is not taken for a place in this one. */
const idOf = (cursor: Cursor | undefined): string =>
  cursor ? `${cursor.position}.${cursor.hash.slice(0, 12)}` : BEGINNING;

async function cursorOf(store: EventStore, id: string | undefined): Promise<Cursor | undefined> {
  if (id === BEGINNING) return undefined;
  if (id === undefined) return headCursor(store);
  const position = /^(.+)\.[0-9a-f]{12}$/.exec(id)?.[1];
  const hash = position && (await store.hashAt(position));
  if (position && hash && idOf({ position, hash }) === id) return { position, hash };
  return refuse("INVALID_INPUT", `This ledger has no event ${quoted(id)}. Resume from 0 to read all of it.`);
}

/**
 * Each client reads the log at its own pace, so a slow one holds one batch and no queue. The events carry no text:
 * what waits in a socket cannot be erased.
 */
async function writeEvents(
  store: EventStore,
  start: Cursor | undefined,
  thread: string | undefined,
  outgoing: ServerResponse,
  signal: AbortSignal,
): Promise<void> {
  // With this id, a client that is cut off before its first event still resumes without a gap.
  outgoing.write(`retry: 1000\nid: ${idOf(start)}\n\n`);
  using _beat = setInterval(() => outgoing.writableNeedDrain || outgoing.write(": heartbeat\n\n"), HEARTBEAT_MS);
  try {
    for await (const batch of subscribe(store, { after: start?.position, withText: false }, signal)) {
      const wanted = batch.filter(({ threadId }) => thread === undefined || threadId === thread);
      const frames = wanted.map((event) => `id: ${idOf(event)}\ndata: ${eventLine(event)}\n\n`).join("");
      if (frames !== "" && !outgoing.write(frames)) await once(outgoing, "drain", { signal });
    }
  } catch {
    // The client left, the server stops or the store failed. A client that is still there reconnects, and learns which.
  }
  if (outgoing.writableLength > 0) outgoing.destroy();
  else outgoing.end();
}

export interface Streams {
  /** Resolves once the stream has begun. `after` is the id of the last event that the client has. */
  open(outgoing: ServerResponse, asked: z.input<typeof streamQuery>): Promise<void>;
  count(): number;
}

export function eventStreams(store: EventStore, drafts: Drafts, stopping: AbortSignal): Streams {
  let open = 0;
  return {
    async open(outgoing, { after, thread, drafts: withDrafts }) {
      const start = await cursorOf(store, after);
      if (stopping.aborted) refuse("STORE_UNAVAILABLE", "The server is stopping. Connect again later.");
      if (open >= MAX_STREAMS) refuse("STORE_UNAVAILABLE", `${MAX_STREAMS} streams are open. Try again later.`);
      if (outgoing.destroyed) return;
      open++;
      outgoing.setTimeout(STALLED_MS, () => outgoing.destroy());
      outgoing.writeHead(200, { ...privateHeaders("text/event-stream"), "x-accel-buffering": "no" });
      const ending = endOf(outgoing, stopping);
      const ended = writeEvents(store, start, thread, outgoing, ending.signal);
      // These frames have no id, so a client that reconnects is sent all that is under way again.
      const writeDraft = ({ event, data }: Update): void => {
        if (!outgoing.writableEnded) outgoing.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
      };
      if (withDrafts === "true" && thread) drafts.watch(thread, writeDraft, ending.signal);
      void ended.then(() => open--);
    },
    count: () => open,
  };
}

import type { Position } from "@eventstore/db-client";
import { LRUCache } from "lru-cache";
import { quoted, refuse } from "../../domain/errors.js";
import type { EventStore, PlacedEvent } from "../store.js";
import type { Connection, Placed } from "./connection.js";
import { labelOf } from "./entries.js";
import type { Erasures } from "./erasures.js";
import { eventIn, type Layout, type Said, saidIn } from "./layout.js";
import { readTexts } from "./threads.js";

const PAGE = 2048;
const WAITING_CHARACTERS = 32 * 1024 * 1024;

const isAfter = (one: Position, other: Position | undefined): boolean =>
  !other || one.commit > other.commit || (one.commit === other.commit && one.prepare > other.prepare);

const written = ({ commit, prepare }: Position): string => (commit === prepare ? `${commit}` : `${commit}-${prepare}`);

function parsed(position: string): Position | undefined {
  const [, commit, prepare = commit] = /^(\d{1,18})(?:-(\d{1,18}))?$/.exec(position) ?? [];
  return commit && prepare ? { commit: BigInt(commit), prepare: BigInt(prepare) } : undefined;
}

/** Reads the ledger's order out of `$all`, which also holds texts, registers and other programs' events. */
export function scanner(
  connection: Connection,
  layout: Layout,
  erasures: Erasures,
): Pick<EventStore, "readAll" | "head" | "hashAt"> {
  const isRecord = ({ streamId, type }: Placed): boolean => streamId.startsWith(layout.records) && type[0] !== "$";
  const threadOf = ({ streamId }: Placed): string => streamId.slice(layout.records.length);
  /** The last record at or before `end`. So a poll that finds nothing new reads one entry. */
  let known: { readonly end: Position | undefined; readonly last?: Position | undefined } = { end: layout.origin };

  async function lastRecord(): Promise<Position | undefined> {
    const before = known;
    let page = await connection.readAll("end", "backwards", 1);
    const end = page[0]?.position;
    for (let count = 16; ; count = Math.min(count * 4, PAGE)) {
      const oldest = page.at(-1)?.position;
      const found = page.find(isRecord)?.position;
      if (found || !oldest || !isAfter(oldest, before.end)) {
        known = { end, last: found ?? before.last };
        return known.last;
      }
      page = (await connection.readAll(oldest, "backwards", count)).filter(({ position }) => isAfter(oldest, position));
    }
  }

  async function* pages(after: Position | undefined, last: Position): AsyncGenerator<Placed[]> {
    for (let from = after; isAfter(last, from);) {
      const page = await connection.readAll(from ?? "start", "forwards", PAGE);
      const fresh = page.filter(({ position }) => isAfter(position, from));
      if (fresh.length === 0) return;
      yield fresh.filter(({ position }) => !isAfter(position, last));
      from = fresh.at(-1)?.position;
    }
  }

  /** Texts pass by shortly before their records, so only one from before the scan began needs a read of its own. */
  function textFinder(): (page: readonly Placed[]) => Promise<Map<Placed, Said | undefined>> {
    const waiting = new LRUCache<string, Said>({ maxSize: WAITING_CHARACTERS });
    return async (page) => {
      const found = new Map<Placed, Said | undefined>();
      for (const entry of page) {
        const commitment = labelOf(entry, "commitment");
        if (commitment && entry.streamId.startsWith(layout.texts)) {
          const [key, said] = [commitment + entry.streamId.slice(layout.texts.length), saidIn(entry)];
          if (!waiting.has(key)) waiting.set(key, said, { size: 256 + (said.text?.length ?? 0) });
        } else if (commitment && isRecord(entry)) {
          found.set(entry, waiting.get(commitment + threadOf(entry)));
          waiting.delete(commitment + threadOf(entry));
        }
      }
      const lacking = [...found].flatMap(([record, said]) => (said ? [] : record));
      const threads = [...new Set(lacking.map(threadOf))];
      const texts = new Map(
        await Promise.all(threads.map(async (id) => [id, await readTexts(connection, layout, id)] as const)),
      );
      for (const record of lacking) found.set(record, texts.get(threadOf(record))?.get(labelOf(record, "commitment")));
      const destroyed = found.size > 0 ? await erasures.destroyed() : undefined;
      for (const record of found.keys()) if (destroyed?.has(threadOf(record))) found.delete(record);
      return found;
    };
  }

  return {
    async *readAll({ after, withText }) {
      const from =
        after === undefined
          ? layout.origin
          : (parsed(after) ?? refuse("INVALID_INPUT", `${quoted(after)} is no position in this store.`));
      const last = await lastRecord();
      if (!last || !isAfter(last, from)) return;
      const textsIn = withText ? textFinder() : undefined;
      for await (const page of pages(from, last)) {
        const texts = await textsIn?.(page);
        const batch = page.filter(isRecord).map(
          (entry): PlacedEvent => ({
            ...eventIn(entry, threadOf(entry), texts?.get(entry)),
            position: written(entry.position),
          }),
        );
        if (batch.length > 0) yield batch;
      }
    },
    async head() {
      const last = await lastRecord();
      return last && written(last);
    },
    async hashAt(position) {
      const place = parsed(position);
      const entry = place && (await connection.readAt(place));
      return entry && isRecord(entry) ? labelOf(entry, "hash") : undefined;
    },
  };
}

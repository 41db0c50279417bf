import { appendFileSync, existsSync, readFileSync } from "node:fs";

export const TOMBSTONE = "$streamDeleted";

/**
 * What the stand-in stores, by the server's documented rules. An entry is
 * `{stream, revision, position, id, type, contentType, data, metadata}`. With a `file`, it outlives its process.
 */
export function createLog(file) {
  let all = [];
  const streams = new Map();
  let end = 0;

  const isGone = (stream) => streams.get(stream)?.at(-1).type === TOMBSTONE;
  const entriesOf = (stream) => streams.get(stream) ?? [];

  function place(stream, proposed) {
    if (!streams.has(stream)) streams.set(stream, []);
    for (const entry of proposed) {
      const placed = { ...entry, stream, revision: streams.get(stream).length, position: end };
      // As on a server, positions are byte offsets, and so have gaps.
      end += 100 + entry.data.length + entry.metadata.length;
      streams.get(stream).push(placed);
      all.push(placed);
    }
  }

  const recoded = (entries, recode) =>
    entries.map((entry) => ({ ...entry, data: recode(entry.data), metadata: recode(entry.metadata) }));

  function write(stream, proposed) {
    if (file)
      appendFileSync(file, `${JSON.stringify([stream, recoded(proposed, (bytes) => bytes.toString("base64"))])}\n`);
    place(stream, proposed);
  }

  const system = (type) => ({
    id: crypto.randomUUID(),
    type,
    contentType: "application/json",
    data: Buffer.from("{}"),
    metadata: Buffer.alloc(0),
  });

  const saved = file && existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
  for (const [stream, entries] of saved.map((line) => JSON.parse(line)))
    place(
      stream,
      recoded(entries, (text) => Buffer.from(text, "base64")),
    );
  if (saved.length === 0) write("$user-admin", [system("$UserCreated")]);

  /** The index of the first entry at or after a position. */
  function indexAt(position) {
    let [low, high] = [0, all.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (all[middle].position < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  return {
    isGone,
    entriesOf,
    all: () => all,
    /** Whether the entries are in the stream now. The same ids in the same place succeed again and add nothing. */
    append(stream, proposed, length) {
      const entries = entriesOf(stream);
      const start = length ?? entries.findLastIndex(({ id }) => id === proposed[0].id);
      if (proposed.every(({ id }, offset) => entries[start + offset]?.id === id)) return true;
      if (length !== undefined && length !== entries.length) return false;
      write(stream, proposed);
      return true;
    },
    tombstone: (stream) => write(stream, [system(TOMBSTONE)]),
    /** A position lies just before its entry. Inside an entry there is none, and the result is undefined. */
    page(position, forwards, count) {
      const index = indexAt(position);
      const before = all[index - 1];
      if (before && position < before.position + 100 + before.data.length) return undefined;
      return forwards ? all.slice(index, index + count) : all.slice(Math.max(0, index - count), index).reverse();
    },
    /** Until this is called, `$all` still shows what lies under a tombstone. */
    scavenge() {
      all = all.filter(({ stream, type }) => type === TOMBSTONE || !isGone(stream));
    },
  };
}

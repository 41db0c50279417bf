import { setImmediate as nextTurn } from "node:timers/promises";
import { quoted, refuse } from "../../domain/errors.js";
import type { LedgerEvent } from "../../domain/facts.js";
import { type ExportFormat, exportFormats } from "../../projections/exports/formats.js";
import type { Filter } from "../../projections/filters.js";
import { loadEvents, type OnProgress, requireEvents, type Storage, threadIds } from "../storage.js";
import { listThreads } from "./list.js";

const CHUNK_CHARACTERS = 256 * 1024;

type Threads = AsyncIterable<LedgerEvent[]>;

async function* chosenThreads(storage: Storage, { threadId, ...others }: Filter, onProgress?: OnProgress): Threads {
  const { store } = storage;
  const named = threadId === undefined ? undefined : await requireEvents(store, threadId);
  if (Object.values(others).some((value) => value !== undefined)) {
    for await (const page of listThreads(storage, { threadId, ...others }, onProgress))
      for (const summary of page) yield await requireEvents(store, summary.threadId);
  } else if (named) yield named;
  // With nothing to filter by, the log alone will do, however far behind the projections are.
  else for await (const id of threadIds(store)) yield await loadEvents(store, id);
}

/** PROV-JSON groups records by kind. Entities are written as they come, and the other kinds wait in a spool. */
async function* provPieces(threads: Threads): AsyncIterable<string> {
  const { PROV_PREFIXES, provOf, provSections } = await import("../../projections/exports/prov.js");
  using spool = (await import("../../stores/scratch/spool.js")).openSpool();
  const [first, ...later] = provSections;
  const begun = new Set<string>();
  yield `{"prefix":${JSON.stringify(PROV_PREFIXES)},\n"${first}":{`;
  for await (const events of threads) {
    const prov = provOf(events);
    for (const section of provSections) {
      const records = JSON.stringify(prov[section]).slice(1, -1);
      if (records === "") continue;
      const piece = `${begun.has(section) ? "," : ""}\n${records}`;
      begun.add(section);
      if (section === first) yield piece;
      else spool.add(section, piece);
    }
  }
  for (const section of later) {
    yield `},\n"${section}":{`;
    yield* spool.read(section);
  }
  yield "}}\n";
}

const writers: Record<ExportFormat, (threads: Threads) => AsyncIterable<string>> = {
  async *csv(threads) {
    const { TURNS_HEADER, turnLines } = await import("../../projections/exports/csv.js");
    yield `${TURNS_HEADER}\n`;
    for await (const events of threads) for (const line of turnLines(events)) yield `${line}\n`;
  },
  prov: provPieces,
  async *provenance(threads) {
    const { provenanceLines } = await import("../../projections/exports/provenance.js");
    for await (const events of threads) yield `${provenanceLines(events).join("\n")}\n`;
  },
};

/** The threads that fit, oldest first, as chunks of whole lines. Nothing is given before the filter has been accepted. */
export async function* exportText(
  storage: Storage,
  format: ExportFormat,
  filter: Filter,
  onProgress?: OnProgress,
): AsyncGenerator<string> {
  if (!exportFormats.includes(format))
    refuse(
      "INVALID_USAGE",
      `There is no format ${quoted(String(format))}. Choose ${exportFormats.join(", ")}.`,
      "format",
    );
  let chunk = "";
  for await (const piece of writers[format](chosenThreads(storage, filter, onProgress))) {
    chunk += piece;
    const end = chunk.length < CHUNK_CHARACTERS ? 0 : chunk.lastIndexOf("\n") + 1;
    if (end === 0) continue;
    yield chunk.slice(0, end);
    chunk = chunk.slice(end);
    await nextTurn();
  }
  if (chunk !== "") yield chunk;
}

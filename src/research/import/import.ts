import { createHash } from "node:crypto";
import type { Sender } from "../../domain/command.js";
import { LedgerError, type Problem, problemOf, refuse } from "../../domain/errors.js";
import type { Engine } from "../../handlers/commands/engine.js";
import { loadEvents, type OnProgress } from "../../handlers/storage.js";
import type { EventStore } from "../../stores/store.js";
import { type Draft, writeDraft } from "../draft.js";
import { checkOptions } from "./check-options.js";
import { contentKey, refuseTakenId, storedCount } from "./compare.js";
import type { ImportOptions } from "./options.js";
import type { Candidate, FileReading, Job, Reader } from "./source.js";

export interface ImportProblem extends Problem {
  readonly file: string;
  /** `null` where the fault is the file's, or that of a line which belongs to no thread. */
  readonly threadId: string | null;
}

export interface Imported {
  readonly ok: boolean;
  readonly dryRun: boolean;
  /** Threads that were new. */
  imported: number;
  /** Threads whose beginning the ledger had, and which gained the rest. */
  completed: number;
  unchanged: number;
  /** Of the threads that were taken, those that their source leaves unfinished. */
  open: number;
  /** Commands written that the source does not have. */
  supplied: number;
  readonly refused: ImportProblem[];
  readonly files: FileReading[];
  /** The first names that were made into identifiers. */
  readonly renamed: { name: string; id: string }[];
}

/** A dry run needs no engine, and no store either. */
export interface Destination {
  readonly engine: Engine | undefined;
  readonly store: EventStore | undefined;
  readonly sender: Sender;
}

const readers: Record<ImportOptions["format"], () => Promise<Reader>> = {
  table: async () => (await import("./table.js")).readTables,
  "llm-council": async () => (await import("./llm-council.js")).readConversations,
  provenance: async () => (await import("./provenance.js")).readLogs,
};

// A batch is large enough to fill the writer's commits, and small enough to stay in its cache.
const MOST_THREADS = 512;
const MOST_CHARACTERS = 8 * 1024 * 1024;
const MOST_RENAMED = 100;

const weightOf = (value: unknown): number =>
  typeof value === "string"
    ? value.length
    : Object.values(value ?? {}).reduce((sum: number, inner) => sum + weightOf(inner), 16);

export async function importFiles(
  { engine: writer, store, sender }: Destination,
  files: readonly string[],
  options: ImportOptions,
  { onRecords, onThreads }: { onRecords?: OnProgress; onThreads?: OnProgress } = {},
): Promise<Imported> {
  checkOptions(files, options);
  const engine = options.dryRun ? undefined : writer;
  const isTable = options.format === "table";
  const tally = { imported: 0, completed: 0, unchanged: 0, open: 0, supplied: 0 };
  const refused: ImportProblem[] = [];
  const readings: FileReading[] = [];
  const renamed = new Map<string, string>();
  let [records, threads] = [0, 0];
  const job: Job = {
    options,
    sender,
    reading: (file) => readings[readings.push({ file, records: 0, notes: [] }) - 1] as FileReading,
    named(name, id) {
      if (name !== id && renamed.size < MOST_RENAMED) renamed.set(name, id);
      return id;
    },
    onRecords(count) {
      records += count;
      onRecords?.(records);
    },
  };

  function report({ file, threadId }: Candidate, error: unknown): void {
    if (!(error instanceof LedgerError) || error.code === "STORE_UNAVAILABLE") throw error;
    refused.push({ file, threadId, ...problemOf(error) });
  }

  /** A dry run writes nothing to compare with, so it remembers what it would have written. */
  const dryWritten = new Map<string, string>();
  function dryWrite({ threadId, steps }: Draft, from: number): number {
    const hash = createHash("sha256");
    for (const { command } of steps) hash.update(contentKey(command, isTable));
    const [digest, earlier] = [hash.digest("base64"), dryWritten.get(threadId)];
    if (earlier === undefined) dryWritten.set(threadId, digest);
    else if (earlier !== digest) refuseTakenId(threadId, "it comes earlier in this import");
    return earlier === undefined ? from : steps.length;
  }

  async function take(draft: Draft): Promise<void> {
    const held = storedCount(draft, store ? await loadEvents(store, draft.threadId) : [], isTable);
    const from = engine ? held : dryWrite(draft, held);
    const problem = engine && (await writeDraft(engine, draft, from));
    if (problem?.code === "STORE_UNAVAILABLE")
      refuse(problem.code, `${problem.message} Running this import again will finish it.`);
    if (problem) refuse(problem.code, `Someone else wrote to this thread meanwhile. ${problem.message}`);
    tally[from === draft.steps.length ? "unchanged" : from > 0 ? "completed" : "imported"]++;
    tally.supplied += draft.steps.slice(from).filter((step) => step.sender.supplied).length;
    if (draft.thread.status === "open") tally.open++;
  }

  const batch = new Map<string, readonly [Candidate, Draft]>();
  let weight = 0;
  async function flush(): Promise<void> {
    const taken = [...batch.values()];
    (await Promise.allSettled(taken.map(([, draft]) => take(draft)))).forEach((outcome, place) => {
      if (outcome.status === "rejected") report(taken[place]?.[0] as Candidate, outcome.reason);
    });
    threads += batch.size;
    onThreads?.(threads);
    batch.clear();
    weight = 0;
  }

  for await (const candidate of (await readers[options.format]())(files, job)) {
    let draft: Draft;
    try {
      draft = candidate.draft();
    } catch (error) {
      report(candidate, error);
      continue;
    }
    if (batch.has(draft.threadId) || batch.size >= MOST_THREADS || weight > MOST_CHARACTERS) await flush();
    batch.set(draft.threadId, [candidate, draft]);
    for (const { command } of draft.steps) weight += weightOf(command.data);
  }
  await flush();
  return {
    ok: refused.length === 0,
    dryRun: !engine,
    ...tally,
    refused,
    files: readings,
    renamed: [...renamed].map(([name, id]) => ({ name, id })),
  };
}

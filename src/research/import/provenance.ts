import { LedgerError, listed, refuse } from "../../domain/errors.js";
import { commandTypeOf, ENGINE, type EventKind } from "../../domain/vocabulary.js";
import { counted } from "../../projections/blocks.js";
import { threadIdFor } from "../../projections/names.js";
import type { Draft } from "../draft.js";
import { isObject, type JsonRecord, jsonRecords } from "../text-file.js";
import { type Grouping, itemsOf, openGrouping } from "./grouping.js";
import { draftLogged, type Line } from "./provenance-thread.js";
import { type Candidate, type FileReading, failed, type Job } from "./source.js";

const nameIn = (value: unknown): string | undefined =>
  (typeof value === "string" && value.trim()) || (Number.isSafeInteger(value) ? String(value) : undefined);

/** Files a line under its thread, or says why it was passed over. */
function sort(file: string, { line, value, fault }: JsonRecord, grouping: Grouping<Line>) {
  if (fault) {
    if (!fault.text.includes('"council_') && (!fault.text.startsWith("{") || /"kind"\s*:\s*"\w+"/.test(fault.text)))
      return "foreign";
    // A broken line fails its whole thread, which would otherwise be imported with a turn missing.
    const [, thread] = /"threadId"\s*:\s*"([^"\\]+)"/.exec(fault.text) ?? [];
    if (thread && /"council_/.test(fault.text)) grouping.add(thread, { file, line, data: {} });
    else refuse("INVALID_INPUT", `line ${line}: ${fault.message}`);
    return "filed";
  }
  if (!isObject(value) || typeof value.kind !== "string") return "foreign";
  if (!Object.hasOwn(commandTypeOf, value.kind)) return "other";
  const type = commandTypeOf[value.kind as EventKind];
  const { threadId, ...data } = isObject(value.data) ? value.data : {};
  const [id, run, causedBy, actor] = [value.id, value.runId, value.causedBy, value.actor].map(nameIn);
  // The engine's own events are produced again when the commands are decided.
  const isEngines = type === "skip" || (type === "synthesize" && Object.keys(data).every((key) => key === "ledger"));
  if ((actor === ENGINE && isEngines) || (type === "skip" && data.scope === "cap")) return "filed";
  if (type === "rule" || type === "redeem" || type === "expire") return "ruling";
  // A council that was never convened may have been given no thread.
  const alone = type === "skip" && (data.scope ?? "council") === "council" && data.member == null ? id : undefined;
  const thread =
    nameIn(threadId) ??
    nameIn(value.threadId) ??
    alone ??
    refuse("INVALID_INPUT", `line ${line}: this ${value.kind} names no thread. Add data.threadId.`);
  // Where there was no run, an export puts the thread's id in its place.
  const runId = run === thread ? undefined : run;
  grouping.add(thread, { file, line, type, id, runId, causedBy, actor, t: value.t, tokens: value.tokens, data });
  return "filed";
}

async function gather(reading: FileReading, grouping: Grouping<Line>, job: Job, faults: Candidate[]): Promise<void> {
  const { file } = reading;
  const lines = { filed: 0, other: 0, ruling: 0, foreign: 0, faulty: 0 };
  for await (const records of jsonRecords(file)) {
    for (const record of records) {
      try {
        lines[sort(file, record, grouping)]++;
      } catch (error) {
        if (!(error instanceof LedgerError) || error.code !== "INVALID_INPUT") throw error;
        if (++lines.faulty <= 20) faults.push(failed(file, error));
      }
    }
    reading.records += records.length;
    job.onRecords(records.length);
  }
  const { filed, other, ruling, foreign, faulty } = lines;
  if (filed + other + ruling === 0)
    refuse("INVALID_INPUT", `${file} is not a provenance log: no line is a JSON object with a kind. Check --format.`);
  if (faulty > 20) reading.notes.push(`${counted(faulty - 20, "more line")} could not be read.`);
  if (other + foreign > 0) reading.notes.push(`${counted(other + foreign, "line")} of other kinds passed over.`);
  if (ruling > 0)
    reading.notes.push(
      `${counted(ruling, "ruling, redemption or expiry line")} passed over: imported history clears nothing.`,
    );
}

/** The councils that were logged under one id, each line once. Runs often number their threads alike. */
function councilsIn(lines: readonly Line[]): Line[][] {
  const firsts = new Map<string, Line>();
  const councils: Line[][] = [];
  const byRun = new Map<string | undefined, Line[]>();
  for (const line of lines) {
    const isRepeat = firsts.getOrInsert(JSON.stringify({ ...line, file: 0, line: 0 }), line) !== line;
    // With neither an id nor a time, a line that comes again may be a later turn.
    if (isRepeat && (line.id !== undefined || line.t !== undefined)) continue;
    if (councils.length === 0 || (line.type === "convene" && byRun.size > 0)) councils.push([]);
    if (line.type === "convene") byRun.set(line.runId, councils.at(-1) as Line[]);
    (byRun.get(line.runId) ?? councils.at(-1))?.push(line);
  }
  return councils;
}

/** As a thread of its own, a fork would be counted beside its parent, and keep that parent's words after an erasure. */
function isFork(first: Line | undefined): boolean {
  const mark = first?.data.ledger;
  return isObject(mark) && isObject(mark.origin) && mark.origin.kind === "fork";
}

const noteOnForks = (ids: readonly string[]): string =>
  `${counted(ids.length, "fork")} passed over (${listed(ids)}): an import cannot tie a fork to its parent. To copy forks too, use council log and council restore.`;

/** The files are read as one log, since a thread may run on from one into the next. */
export async function* readLogs(files: readonly string[], job: Job): AsyncGenerator<Candidate> {
  using grouping = openGrouping<Line>();
  const faults: Candidate[] = [];
  const readings = files.map((file) => job.reading(file));
  for (const reading of readings)
    await gather(reading, grouping, job, faults).catch((error: unknown) => faults.push(failed(reading.file, error)));
  const forks = new Map(files.map((file): [string, string[]] => [file, []]));
  yield* faults;
  const { prefix = "" } = job.options;
  for (const group of grouping.groups()) {
    const threadId = job.named(prefix + group.key, threadIdFor(group.key, prefix));
    for (const lines of group.overflowed ? [group.items] : councilsIn(group.items)) {
      const file = lines[0]?.file as string;
      if (isFork(lines[0])) {
        forks.get(file)?.push(group.key);
        continue;
      }
      const draft = (): Draft => draftLogged(threadId, itemsOf({ ...group, items: lines }), faults.length === 0, job);
      yield { file, threadId, draft };
    }
  }
  for (const { file, notes } of readings) {
    const ids = forks.get(file) ?? [];
    if (ids.length > 0) notes.push(noteOnForks(ids));
  }
}

import { basename } from "node:path";
import { crc32 } from "node:zlib";
import type { Sender } from "../../domain/command.js";
import type { Circumstances } from "../../domain/decide.js";
import { refuse } from "../../domain/errors.js";
import { identifierFor } from "../../projections/names.js";
import { Draft, type DraftCommand } from "../draft.js";
import type { ImportOptions } from "./options.js";

/** How one file was read. */
export interface FileReading {
  readonly file: string;
  layout?: string;
  headerRow?: number | null;
  /** Each field that was found, and the column that it was read from. */
  columns?: Record<string, string>;
  ignoredColumns?: string[];
  /** Rows, lines or messages. */
  records: number;
  readonly notes: string[];
}

/** One thread of a file, or a part of the file that belongs to none. `draft` throws where it cannot be taken. */
export interface Candidate {
  readonly file: string;
  readonly threadId: string | null;
  draft(): Draft;
}

/** What a reader is given. */
export interface Job {
  readonly options: ImportOptions;
  readonly sender: Sender;
  /** Starts the report on a file. */
  reading(file: string): FileReading;
  /** Notes the identifier that a name was given, and returns it. */
  named(name: string, id: string): string;
  onRecords(count: number): void;
}

export type Reader = (files: readonly string[], job: Job) => AsyncIterable<Candidate>;

export const failed = (file: string, error: unknown): Candidate => ({
  file,
  threadId: null,
  draft(): never {
    throw error;
  },
});

/** History is decided under the defaults, or the settings that it brings, never under this machine's. */
export function newDraft(
  { options, sender }: Job,
  { file, threadId, ...known }: { file: string; threadId: string; at: string | null; signsOff?: true | undefined },
  inherited: Omit<Circumstances, "sender"> = { settings: {}, seed: crc32(threadId) },
): Draft {
  const source = file === "-" ? "stdin" : identifierFor(basename(file));
  return new Draft(
    threadId,
    { ...sender, origin: { kind: "import", format: options.format, source, ...known } },
    inherited,
  );
}

export const suppliedSkip = (scope: string, reason: string, detail: string, more?: object): DraftCommand => ({
  type: "skip",
  supplied: true,
  data: { scope, reason, detail, ...more },
});

/** An ISO 8601 time, which is in UTC unless it names a zone, or seconds or milliseconds since 1970. */
export function instantOf(value: unknown, field: string): string | null {
  if (value == null || value === "") return null;
  const iso = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;
  const [, day, time = "00:00", zone = "Z"] = (typeof value === "string" && iso.exec(value.trim())) || [];
  // Either unit is read only for the years 2001 to 2286, where one cannot be taken for the other.
  const number = typeof value === "object" ? Number.NaN : Number(value);
  const epoch = [number, number * 1000].find((ms) => ms >= 1e12 && ms < 1e13);
  const isDay = day !== undefined && new Date(day).toJSON()?.startsWith(day);
  const instant = new Date(isDay ? `${day}T${time}${zone}` : (epoch ?? Number.NaN)).toJSON();
  if (/^\d/.test(instant ?? "")) return instant;
  return refuse("INVALID_INPUT", `${field} is not plainly a time. Write it as in 2025-11-22T10:00:00Z.`);
}

import { basename } from "node:path";
import { crc32 } from "node:zlib";
import type { Sender } from "../../domain/command.js";
import type { Circumstances } from "../../domain/decide.js";
import { Draft, type Move } from "../draft.js";
import { identifierFor } from "./names.js";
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
  /** Starts the account of a file. */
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
  { file, threadId, at }: { file: string; threadId: string; at: string | null },
  inherited: Omit<Circumstances, "sender"> = { settings: {}, seed: crc32(threadId) },
): Draft {
  const source = file === "-" ? "stdin" : identifierFor(basename(file));
  return new Draft(threadId, { ...sender, origin: { kind: "import", format: options.format, source, at } }, inherited);
}

export const suppliedSkip = (scope: string, reason: string, detail: string, more?: object): Move => ({
  type: "skip",
  supplied: true,
  data: { scope, reason, detail, ...more },
});

/** An ISO 8601 time, which is in UTC unless it names a zone. Anything else is unknown. */
export function instantOf(value: unknown): string | null {
  const iso = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;
  const [, day, time = "00:00", zone = "Z"] = (typeof value === "string" && iso.exec(value)) || [];
  const instant = day && new Date(`${day}T${time}${zone}`).toJSON();
  return instant && /^\d/.test(instant) && new Date(day).toJSON().startsWith(day) ? instant : null;
}

import { counted } from "../projections/blocks.js";
import { visible } from "../projections/visible.js";
import { checkOptions } from "../research/import/check-options.js";
import { type Destination, type Imported, importFiles as importInto } from "../research/import/import.js";
import type { ImportOptions } from "../research/import/options.js";
import type { FileReading } from "../research/import/source.js";
import { NoLedgerError } from "../stores/store.js";
import type { VerbOptions } from "./define.js";
import { printFindings } from "./findings.js";
import { asPrincipal, reading, writing } from "./ledger.js";
import { print, progress } from "./output.js";

type Flags = VerbOptions & Omit<ImportOptions, "confidenceScale"> & { readonly confidenceScale?: string };

function describe({ file, layout, headerRow, columns, ignoredColumns, records, notes }: FileReading, inFull: boolean) {
  const remarks = notes.map((note) => `${file}: ${note}`);
  if (!inFull || records === 0) return remarks;
  if (!columns) return [`${file}: ${counted(records, "record")}`, ...remarks];
  return [
    `${file}: ${counted(records, "row")}, ${headerRow ? `${layout}-separated, header in row ${headerRow}` : "JSON"}`,
    ...Object.entries(columns).map(([field, column]) => `  ${field.padEnd(16)} from ${JSON.stringify(column)}`),
    ...(ignoredColumns?.length ? [`  ignored: ${ignoredColumns.map((name) => JSON.stringify(name)).join(", ")}`] : []),
    ...remarks,
  ];
}

function summaryOf({ dryRun, imported, completed, unchanged, open, supplied, refused }: Imported): string {
  const counts = [
    `${counted(imported, "thread")} ${dryRun ? "would be imported" : "imported"}`,
    completed > 0 && `${completed} completed`,
    unchanged > 0 && `${unchanged} already there`,
    refused.length > 0 && `${refused.length} refused`,
  ];
  return [
    `${counts.filter(Boolean).join(", ")}.`,
    open > 0 && `${open} unfinished in the source, and left open.`,
    supplied > 0 &&
      `The importer ${dryRun ? "would supply" : "supplied"} ${counted(supplied, "event")}, marked as such.`,
    dryRun && "Nothing was written.",
  ]
    .filter(Boolean)
    .join(" ");
}

async function show(result: Imported, flags: Flags): Promise<void> {
  const { dryRun, files, renamed, refused } = result;
  const lines = [
    ...files.flatMap((file) => describe(file, dryRun)),
    ...renamed.slice(0, 10).map(({ name, id }) => `${JSON.stringify(name.slice(0, 80))} becomes ${id}`),
    ...(renamed.length > 10 ? ["… and more names were made into identifiers."] : []),
  ];
  if (!flags.json && lines.length > 0) await print(lines.map(visible).join("\n"));
  const findings = refused.map(({ file, threadId, message }) =>
    message.includes(file) && !threadId ? message : `${file}${threadId ? `, thread ${threadId}` : ""}: ${message}`,
  );
  await printFindings(result, findings, summaryOf(result), flags);
}

export async function importFiles(files: string[], flags: Flags): Promise<void> {
  const { store, json, confidenceScale, ...rest } = flags;
  const options = { ...rest, confidenceScale: confidenceScale ? (Number(confidenceScale) as 1 | 100) : undefined };
  checkOptions(files, options);
  const watching = { onRecords: progress("Reading", "records"), onThreads: progress("Importing", "threads") };
  const run = async (destination: Omit<Destination, "sender">): Promise<void> =>
    show(await importInto({ ...destination, sender: asPrincipal }, files, options, watching), flags);

  if (!options.dryRun) return writing(flags, "create", (engine) => run({ engine, store: engine.store }));
  await reading(flags, (storage) => run({ engine: undefined, store: storage.store })).catch((error: unknown) => {
    if (!(error instanceof NoLedgerError)) throw error;
    return run({ engine: undefined, store: undefined });
  });
}

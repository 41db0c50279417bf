import { querySql } from "../handlers/queries/sql.js";
import { counted } from "../projections/blocks.js";
import type { SqlRows, SqlValue } from "../stores/projections.js";
import type { VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJsonLines, progress, tell } from "./output.js";
import type { SqlTable } from "./sql-table.js";

type Batches = AsyncIterable<SqlRows>;

const jsonOf = (value: SqlValue): string => (typeof value === "bigint" ? String(value) : JSON.stringify(value));

// Written out by hand, since an object would put numeric column names first and could not hold a large integer.
async function asJson(batches: Batches): Promise<void> {
  for await (const { columns, rows } of batches) {
    const names = columns.map((name) => JSON.stringify(name));
    const lines = rows.map((row) => `{${row.map((value, place) => `${names[place]}:${jsonOf(value)}`)}}`);
    if (!(await printJsonLines(lines))) return;
  }
}

async function asCsv(batches: Batches): Promise<void> {
  const [{ csvHeader, csvOf }, { printData }] = await Promise.all([
    import("../projections/exports/csv.js"),
    import("./export.js"),
  ]);
  let begun = false;
  for await (const { columns, rows } of batches) {
    if (!begun) await printData(csvHeader(columns));
    begun = true;
    if (rows.length > 0 && !(await printData(csvOf(rows)))) return;
  }
}

async function asTable(batches: Batches): Promise<void> {
  const { sqlTable } = await import("./sql-table.js");
  let table: SqlTable | undefined;
  let count = 0;
  for await (const batch of batches) {
    if (!table) {
      table = sqlTable(batch);
      await print(table.head);
    }
    if (batch.rows.length > 0 && !(await print(table.lines(batch.rows).join("\n")))) return;
    count += batch.rows.length;
  }
  tell(
    `${counted(count, "row")}.${table?.wasCut() ? " Long text was cut to fit; --json and --csv give all of it." : ""}`,
  );
}

export const sql = (
  statement: string,
  options: VerbOptions & { readonly csv?: boolean; readonly timeout?: number },
): Promise<void> =>
  reading(options, (storage) => {
    const write = options.json ? asJson : options.csv ? asCsv : asTable;
    return write(querySql(storage, statement, [], options.timeout, progress("Catching up", "events")));
  });

import type { ExportFormat } from "../../projections/exports/formats.js";
import type { Filter } from "../../stores/views/list.js";
import type { SqlValue } from "../../stores/views/statement.js";
import type { Storage } from "../storage.js";
import type { SqlRow } from "./sql.js";

export interface QueryMethods {
  /** One object a row. Each `?` in the statement takes the next of `parameters`. */
  sql(statement: string, parameters?: readonly SqlValue[]): Promise<SqlRow[]>;
  /** The text of an export, in chunks that can be piped to a file. `filter.threadId` chooses one thread. */
  export(format: ExportFormat, filter?: Filter): AsyncIterable<string>;
}

export const queryMethods = (storage: Storage): QueryMethods => ({
  async sql(statement, parameters = []) {
    const { asObjects, querySql } = await import("./sql.js");
    const rows: SqlRow[] = [];
    for await (const batch of querySql(storage, statement, parameters)) rows.push(...asObjects(batch));
    return rows;
  },
  async *export(format, filter = {}) {
    yield* (await import("./export.js")).exportText(storage, format, filter);
  },
});

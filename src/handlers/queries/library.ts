import type { ExportFormat } from "../../projections/exports/formats.js";
import type { Filter } from "../../projections/filters.js";
import type { SqlValue } from "../../stores/projections.js";
import type { Storage } from "../storage.js";
import type { SqlRow } from "./sql.js";

export interface QueryMethods {
  /** One object a row. Each `?` in the statement takes the next of `parameters`. `timeout` is in seconds, and 60 by default. */
  sql(statement: string, parameters?: readonly SqlValue[], options?: { timeout?: number }): Promise<SqlRow[]>;
  /** The text of an export, in chunks that can be piped to a file. `filter.threadId` chooses one thread. */
  export(format: ExportFormat, filter?: Filter): AsyncIterable<string>;
}

export const queryMethods = (storage: Storage): QueryMethods => ({
  async sql(statement, parameters = [], options = {}) {
    const { asObjects, querySql } = await import("./sql.js");
    return (await Array.fromAsync(querySql(storage, statement, parameters, options.timeout), asObjects)).flat();
  },
  async *export(format, filter = {}) {
    yield* (await import("./export.js")).exportText(storage, format, filter);
  },
});

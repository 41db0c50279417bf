import { codeOf, LedgerError, messageOf, refuse } from "../../../domain/errors.js";
import { tables } from "../../../projections/tables.js";
import type { SqlRows, SqlValue } from "../../projections.js";
import { type Connection, Database } from "../connection.js";

const MOST_CHARACTERS = 100_000;
const BATCH_ROWS = 1000;
const BATCH_CHARACTERS = 1024 * 1024;
const LEADING_COMMENTS = /^(?:\s+|--[^\n]*|\/\*[\s\S]*?(?:\*\/|$))*/;
const JSON_TABLES = "SELECT 1 FROM json_each('[]'), json_tree('[]')";
const tableNames = Object.keys(tables).join(", ");

const refuseSql = (message: string): never => refuse("INVALID_INPUT", message, "statement");
const refuseWrite = (): never =>
  refuseSql("Only one statement that reads can be run. Write a single SELECT, which may begin with WITH.");

function inUsersWords(error: unknown, sql: string): unknown {
  const message = messageOf(error);
  if (error instanceof LedgerError) return error;
  if (/CORRUPT|NOTADB/.test(codeOf(error)))
    return new LedgerError("STORE_DAMAGED", `The projections are damaged (${message}). Run council rebuild.`);
  if (/FULL|IOERR|CANTOPEN|NOMEM/.test(codeOf(error)))
    return new LedgerError("STORE_UNAVAILABLE", `The query could not finish (${message}). Check the free space.`);
  if (/more than one statement/.test(message)) refuseWrite();
  let advice = "Mend the statement.";
  if (message.startsWith("no such table")) advice = `The tables are ${tableNames}.`;
  if (message.startsWith("no such column")) {
    const named = Object.entries(tables).filter(([name]) => sql.toLowerCase().includes(name));
    const columns = named.map(([name, columns]) => ` ${name} has ${columns.join(", ")}.`);
    advice = `Text goes in single quotes.${columns.join("")}`;
  }
  return new LedgerError("INVALID_INPUT", `SQL: ${message.slice(0, 300)}. ${advice}`, "statement");
}

/**
 * Refuses all but one query of the projections. It compiles the statement against an empty database that has nothing
 * else, so SQLite's own parser is the judge of what it names and of whether it writes.
 */
export function checkStatement(sql: string, parameters: readonly SqlValue[]): void {
  if (sql.length > MOST_CHARACTERS) refuse("TOO_LARGE", `A statement has at most ${MOST_CHARACTERS} characters.`);
  // Before it is compiled, since some pragmas take effect even then.
  if (!/^(?:SELECT|WITH|VALUES)\b/i.test(sql.replace(LEADING_COMMENTS, "")) || sql.includes("\0")) refuseWrite();
  const empty = new Database(":memory:");
  const program = (text: string, values: readonly SqlValue[] = []): { opcode: string; p2: number; p4: string }[] =>
    empty.prepare(`EXPLAIN ${text}`).all(...values) as never;
  try {
    for (const [name, columns] of Object.entries(tables)) empty.exec(`CREATE TABLE ${name} (${columns})`);
    const { reader, readonly } = empty.prepare(sql);
    if (!reader || !readonly) refuseWrite();
    // Every database also has its schema, on page 1, and virtual tables for pragmas and page statistics.
    const allowed = program(JSON_TABLES).map(({ p4 }) => p4);
    for (const { opcode, p2, p4 } of program(sql, parameters)) {
      if ((opcode === "OpenRead" && p2 === 1) || (opcode === "VOpen" && !allowed.includes(p4)))
        refuseSql(`Only the projections can be read. The tables are ${tableNames}.`);
    }
  } catch (error) {
    throw inUsersWords(error, sql);
  } finally {
    empty.close();
  }
}

function plainValue(value: SqlValue | Buffer): SqlValue {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  return Buffer.isBuffer(value) ? value.toString("hex") : value;
}

/** The rows of a checked statement, in batches of bounded size. There is always a last batch, which may be empty. */
export function* runStatement(db: Connection, sql: string, parameters: readonly SqlValue[]): Generator<SqlRows> {
  try {
    const statement = db.prepare<SqlValue[], (SqlValue | Buffer)[]>(sql).raw().safeIntegers();
    const columns = statement.columns().map(({ name }) => name);
    let rows: SqlValue[][] = [];
    let characters = 0;
    for (const cells of statement.iterate(...parameters)) {
      const row = cells.map(plainValue);
      for (const value of row) if (typeof value === "string") characters += value.length;
      if (rows.push(row) < BATCH_ROWS && characters < BATCH_CHARACTERS) continue;
      yield { columns, rows };
      [rows, characters] = [[], 0];
    }
    yield { columns, rows };
  } catch (error) {
    throw inUsersWords(error, sql);
  }
}

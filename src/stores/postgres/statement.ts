import pg from "pg";
import { LedgerError, messageOf, quoted, refuse } from "../../domain/errors.js";
import { tables } from "../../projections/tables.js";
import { type SqlRows, type SqlValue, sqlTimedOut } from "../projections.js";
import { type Database, sqlStateOf } from "./connection.js";

const MOST_CHARACTERS = 100_000;
const BATCH_ROWS = 200;
const QUERY_CANCELED = "57014";
const tableNames = Object.keys(tables).join(", ");

const refuseSql = (message: string): never => refuse("INVALID_INPUT", message, "statement");
const refuseWrite = (): never =>
  refuseSql("Only one statement that reads can be run. Write a single SELECT, which may begin with WITH.");

/** Parameters may be written as `?`, as for SQLite, unless some are written as `$1`. */
function numbered(sql: string): string {
  const parts = /'[^']*'|"[^"]*"|--.*|\/\*[\s\S]*?(?:\*\/|$)|\$1|\?/g;
  let count = 0;
  return sql.match(parts)?.includes("$1") ? sql : sql.replace(parts, (part) => (part === "?" ? `$${++count}` : part));
}

type Names = readonly { readonly String?: { readonly sval: string } }[];
const namesIn = (list: Names = []): string[] => list.flatMap((part) => part.String?.sval ?? []);

/**
 * A read-only transaction still lets a statement read any table, take locks, end sessions and read the server's files.
 * So PostgreSQL's own parser says what it names. This refuses other tables, and gives the names that may be functions.
 */
async function functionsIn(sql: string): Promise<string[]> {
  const { parse } = await import("libpg-query");
  const { stmts = [] } = await parse(sql).catch((error) => refuseSql(`SQL: ${messageOf(error).slice(0, 300)}.`));
  if (stmts.length !== 1) refuseWrite();
  const functions: string[] = [];
  const nodes: object[] = [...stmts];
  for (const node of nodes) {
    const { relname, schemaname = "council", funcname, fields, indirection } = node as Record<string, never>;
    // Only the documented tables and PostgreSQL's own catalogue are in the search path.
    if (relname !== undefined && (schemaname !== "council" || /^pg_/.test(relname)))
      refuseSql(`Only the projections can be read. The tables are ${tableNames}.`);
    const called = namesIn(funcname);
    if (called.length > 1 && called[0] !== "pg_catalog") refuseSql("Only PostgreSQL's own functions can be called.");
    // `x.f` and `(x).f` may both mean `f(x)`.
    functions.push(...called.slice(-1), ...namesIn(fields).slice(1), ...namesIn(indirection));
    for (const [kind, part] of Object.entries(node)) {
      if (/^(?!Select).*Stmt$|^intoClause$|^lockingClause$/.test(kind)) refuseWrite();
      if (typeof part === "object" && part !== null) nodes.push(part);
    }
  }
  return functions;
}

/** Those that may have an effect, and those that read the server's state or a table that they are given the name of. */
const FORBIDDEN = `
  SELECT proname FROM pg_proc WHERE proname = ANY ($1) AND pg_function_is_visible(oid)
  AND (provolatile = 'v' AND proname <> 'random' OR proname ~ '^pg_|_to_xml|^current_setting$')`;

const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC, JSONB } = pg.types.builtins;

/** As SQLite gives it, so that a query's rows are the same from either. */
function plainValue(text: string | null, type: number): SqlValue {
  if (text === null) return null;
  if (type === BOOL) return Number(text === "t");
  if (type === JSONB) return JSON.stringify(JSON.parse(text));
  if (![INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC].includes(type)) return text;
  return /^-?\d+$/.test(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text);
}

function inUsersWords(error: unknown, sql: string, timeoutMs: number): LedgerError | undefined {
  const state = sqlStateOf(error);
  if (error instanceof LedgerError || !/^(0A|08P|2[0-25]|3F|42|54|57014)/.test(state)) return undefined;
  if (state === QUERY_CANCELED) return sqlTimedOut(timeoutMs);
  let advice = "Mend the statement. Its dialect is PostgreSQL's.";
  if (state === "42P01") advice = `The tables are ${tableNames}.`;
  if (state === "42703") {
    const named = Object.entries(tables).filter(([name]) => sql.toLowerCase().includes(name));
    advice = `Text goes in single quotes.${named.map(([name, columns]) => ` ${name} has ${columns.join(", ")}.`).join("")}`;
  }
  return new LedgerError("INVALID_INPUT", `SQL: ${messageOf(error).slice(0, 300)}. ${advice}`, "statement");
}

export async function* runStatement(
  db: Database,
  statement: string,
  parameters: readonly SqlValue[],
  timeoutMs: number,
): AsyncGenerator<SqlRows> {
  if (statement.length > MOST_CHARACTERS) refuse("TOO_LARGE", `A statement has at most ${MOST_CHARACTERS} characters.`);
  if (statement.includes("\0") || statement.trim() === "") refuseWrite();
  const sql = parameters.length > 0 ? numbered(statement) : statement;
  const functions = await functionsIn(sql);
  const client = await db.session();
  let leftMs = timeoutMs;

  async function timed(text: string, values: readonly SqlValue[] = []): Promise<pg.QueryArrayResult> {
    await client.query(`SET LOCAL statement_timeout = ${Math.max(1, Math.ceil(leftMs))}`);
    const began = performance.now();
    // The extended protocol takes only one statement, whatever the parser here made of the text.
    const settings = {
      queryMode: "extended",
      query_timeout: timeoutMs + 10_000,
      types: { getTypeParser: () => String },
    };
    const result = await client.query({ text, values: [...values], rowMode: "array", ...settings });
    leftMs -= performance.now() - began;
    return result;
  }

  let committed = false;
  try {
    await client.query("BEGIN READ ONLY; SET LOCAL search_path = council; SET LOCAL standard_conforming_strings = on");
    const [forbidden] = (await client.query(FORBIDDEN, [functions])).rows;
    if (forbidden) refuseSql(`The function ${quoted(forbidden.proname)} does more than read the projections.`);
    await timed(`DECLARE result NO SCROLL CURSOR FOR ${sql}`, parameters);
    for (let more = true; more;) {
      const { fields, rows } = await timed(`FETCH ${BATCH_ROWS} FROM result`);
      more = rows.length === BATCH_ROWS;
      yield {
        columns: fields.map(({ name }) => name),
        rows: rows.map((row) => fields.map(({ dataTypeID }, at) => plainValue(row[at], dataTypeID))),
      };
      if (more && leftMs <= 0) throw sqlTimedOut(timeoutMs);
    }
    await client.query("COMMIT");
    committed = true;
  } catch (error) {
    throw inUsersWords(error, sql, timeoutMs) ?? db.fault(error);
  } finally {
    client.release(!committed);
  }
}

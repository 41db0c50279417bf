// Every call is one statement or one transaction, and leaves nothing behind in its session, so PgBouncer may pool them.
import pg from "pg";
import { LedgerError, messageOf, refuse } from "../../domain/errors.js";
import type { Address } from "./address.js";

/** Runs one statement, and gives each row as an array. With no `values`, it may be several statements. */
export type Query = <Row extends unknown[]>(sql: string, values?: readonly unknown[]) => Promise<Row[]>;

export interface Database {
  readonly name: string;
  readonly query: Query;
  /** Give it back with `release(true)` if it may be in a transaction, which rolls that back. */
  session(): Promise<pg.PoolClient>;
  /** Says what went wrong in the user's terms. */
  fault(error: unknown): LedgerError;
  close(): Promise<void>;
}

const CONNECT_MS = 5000;
/** A server that has vanished sends no error. */
const ANSWER_MS = 60_000;
const MOST_CONNECTIONS = 10;
const UNDEFINED_TABLE = "42P01";
const DUPLICATE_SCHEMA = "42P06";
const MOST_CONFLICTS = 20;
/** A deadlock; or, where the server's default isolation is stricter than READ COMMITTED, a race. */
const CONFLICTS = ["40P01", "40001", "23505"];

/** The SQLSTATE of an error that the server sent. */
export function sqlStateOf(error: unknown): string {
  if (error instanceof LedgerError) return sqlStateOf(error.cause);
  return error instanceof pg.DatabaseError ? (error.code ?? "") : "";
}

export const isMissing = (error: unknown): boolean => sqlStateOf(error) === UNDEFINED_TABLE;

/** Runs statements that begin with CREATE SCHEMA. Another process may have done so first. */
export async function createSchema({ query }: Database, statements: string): Promise<void> {
  await query(statements).catch((error: unknown) => {
    if (sqlStateOf(error) !== DUPLICATE_SCHEMA) throw error;
  });
}

function faultOf(error: unknown, name: string): LedgerError {
  if (error instanceof LedgerError) return error;
  // Only the message: an error's detail may quote a row.
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const state = sqlStateOf(error);
  const fault = (code: LedgerError["code"], advice: string): LedgerError =>
    Object.defineProperty(new LedgerError(code, `Cannot use ${name} (${message}). ${advice}`), "cause", {
      value: error,
    });
  if (state.startsWith("28") || /password|SASL/i.test(message))
    return fault("INVALID_CONFIG", "Check the user and the password, in the address or in PGPASSWORD.");
  if (/certificate|SSL/.test(message)) return fault("INVALID_CONFIG", "Check sslmode and sslrootcert in the address.");
  if (state === "3D000") return fault("INVALID_CONFIG", "Check the database's name, or make it with createdb.");
  if (state === "42501") return fault("INVALID_CONFIG", "Grant this user that right.");
  if (state === "2BP01")
    return fault("INVALID_CONFIG", "Drop your own views of the projections, and make them afterwards.");
  if (state === "55P03") return fault("STORE_UNAVAILABLE", "End the transactions that have its tables open.");
  if (/^(42|3F|XX00[12])/.test(state))
    return fault("STORE_DAMAGED", "Its tables were changed or damaged. Run council rebuild, and then council verify.");
  return fault("STORE_UNAVAILABLE", "Check that PostgreSQL runs there, and is the primary.");
}

/** `pg` leaves its socket open when it has no password to give, and that would keep the process alive for a minute. */
class Client extends pg.Client {
  // The pool always passes a callback.
  override connect(done?: unknown): never {
    return super.connect((error: Error) => {
      if (error) void this.end();
      (done as (error: Error) => void)(error);
    }) as never;
  }
}

/** A standby may lag, and could show a `go` that was taken back. */
async function requirePrimary(client: pg.ClientBase): Promise<void> {
  const { rows } = await client.query("SELECT pg_is_in_recovery() AS standby");
  if (rows[0].standby) throw new Error("it is a standby");
}

/** Connects on first use, to the first of the servers that is a primary. */
export function connect({ servers, name }: Address): Database {
  const pools = servers.map((connectionString) =>
    new pg.Pool({
      Client,
      connectionString,
      fallback_application_name: "council-ledger",
      max: MOST_CONNECTIONS,
      connectionTimeoutMillis: CONNECT_MS,
      query_timeout: ANSWER_MS,
      keepAlive: true,
      allowExitOnIdle: true,
      onConnect: requirePrimary,
    })
      // A lost connection also fails its query, if it has one. Unheard, these events would end the process.
      .on("error", () => {})
      .on("connect", (client) => client.on("error", () => {})),
  );
  let primary = 0;
  let closed: Promise<unknown> | undefined;

  async function session(): Promise<pg.PoolClient> {
    if (closed) refuse("STORE_UNAVAILABLE", "This ledger was closed. Open it again.");
    const faults: LedgerError[] = [];
    for (const first = primary; faults.length < pools.length;) {
      const place = (first + faults.length) % pools.length;
      try {
        const client = await (pools[place] as pg.Pool).connect();
        primary = place;
        return client;
      } catch (error) {
        faults.push(faultOf(error, name));
      }
    }
    throw faults.find(({ code }) => code !== "STORE_UNAVAILABLE") ?? faults[0];
  }

  async function query<Row extends unknown[]>(text: string, values?: readonly unknown[]): Promise<Row[]> {
    for (let conflicts = 0; ; conflicts++) {
      const client = await session();
      try {
        const { rows } = await client.query<Row>({ text, values: values as unknown[], rowMode: "array" });
        client.release();
        return rows;
      } catch (error) {
        client.release(true);
        if (!CONFLICTS.includes(sqlStateOf(error)) || conflicts >= MOST_CONFLICTS) throw faultOf(error, name);
      }
    }
  }

  return {
    name,
    query,
    session,
    fault: (error) => faultOf(error, name),
    async close() {
      closed ??= Promise.all(pools.map((pool) => pool.end()));
      await closed;
    },
  };
}

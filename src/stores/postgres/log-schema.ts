import { refuse } from "../../domain/errors.js";
import { checkFormat, FORMAT, NoLedgerError, type Presence } from "../store.js";
import { createSchema, type Database, isMissing } from "./connection.js";

/** Between the values of one column in a call of `append`. JSON text never holds a control character. */
export const SEPARATOR = "\x1f";

// Positions come from no sequence, whose numbers commit out of order. A writer takes the next ones under a lock that it
// holds until its commit is visible, so whoever can see an event can see every event before it. The lock is taken and
// released within one statement, so a client that stalls cannot keep it. Readers do not wait for it.
const APPEND = `
  CREATE FUNCTION council_log.append(
    expected_ids text, expected_lengths text, ids text, seqs text, hashes text, records text, salts text, texts text,
    erased_ids text
  ) RETURNS text[] LANGUAGE plpgsql
  -- Plans are cached, and one that was made while the table was small would scan all of it.
  SET enable_seqscan = off SET plan_cache_mode = force_generic_plan AS $$
  DECLARE
    separator CONSTANT text := '${SEPARATOR}';
    stale text[];
  BEGIN
    IF ids <> '' THEN LOCK TABLE council_log.ledger IN EXCLUSIVE MODE; END IF;
    stale := ARRAY(
      SELECT id FROM unnest(string_to_array(expected_ids, separator), string_to_array(expected_lengths, separator)::int[])
        AS expected (id, length)
      WHERE length <> coalesce((SELECT seq + 1 FROM council_log.events WHERE thread_id = id ORDER BY seq DESC LIMIT 1), 0));
    IF ids = '' THEN RETURN stale; END IF;
    -- An acknowledged command must survive a crash, whatever the server's default.
    IF current_setting('synchronous_commit') = 'off' THEN SET LOCAL synchronous_commit = on; END IF;
    INSERT INTO council_log.events
      SELECT (SELECT coalesce(max(position), 0) FROM council_log.events) + place,
        id, seq, hash, record, salt, data
      FROM unnest(
        string_to_array(ids, separator), string_to_array(seqs, separator)::int[], string_to_array(hashes, separator),
        string_to_array(records, separator), string_to_array(salts, separator, ''), string_to_array(texts, separator, '')
      ) WITH ORDINALITY AS given (id, seq, hash, record, salt, data, place)
      WHERE id <> ALL (stale);
    IF erased_ids <> '' THEN
      INSERT INTO council_log.pending_erasures
        SELECT id FROM unnest(string_to_array(erased_ids, separator)) id WHERE id <> ALL (stale) ON CONFLICT DO NOTHING;
    END IF;
    RETURN stale;
  END $$`;

// Records and texts are text, not jsonb, since their exact bytes are hashed. Statistics would keep samples of erased text.
const SCHEMA = `
  CREATE SCHEMA council_log;
  CREATE TABLE council_log.ledger (id uuid NOT NULL, format int NOT NULL);
  INSERT INTO council_log.ledger VALUES (gen_random_uuid(), ${FORMAT});
  CREATE TABLE council_log.events (
    position bigint PRIMARY KEY, thread_id text COLLATE "C" NOT NULL, seq int NOT NULL, hash text NOT NULL,
    record text NOT NULL, salt text, data text, UNIQUE (thread_id, seq)
  ) WITH (toast_tuple_target = 8160);
  ALTER TABLE council_log.events ALTER salt SET STATISTICS 0, ALTER data SET STATISTICS 0;
  CREATE TABLE council_log.pending_erasures (thread_id text PRIMARY KEY);
  CREATE TABLE council_log.registers (name text COLLATE "C" PRIMARY KEY, revision bigint NOT NULL, value text NOT NULL);
  ${APPEND}`;

async function ledgerIdIn({ query, name }: Database): Promise<string | undefined> {
  const [found] = await query<[string, number]>("SELECT id, format FROM council_log.ledger").catch((error: unknown) => {
    if (isMissing(error)) return [];
    throw error;
  });
  if (found) checkFormat(name, found[1]);
  return found?.[0];
}

/** Makes the log's tables if they are missing and `presence` allows it, and gives the ledger's id. */
export async function openLogSchema(db: Database, presence: Presence): Promise<string> {
  const { query, name } = db;
  const id = await ledgerIdIn(db);
  if (id) return id;
  if (presence === "existing") throw new NoLedgerError(name);
  const encoding = (await query<[string]>("SHOW server_encoding"))[0]?.[0];
  if (encoding !== "UTF8")
    refuse(
      "INVALID_CONFIG",
      `${name} has the encoding ${encoding}. Make a database with createdb -E UTF8 -T template0.`,
    );
  await createSchema(db, SCHEMA);
  return (
    (await ledgerIdIn(db)) ??
    refuse("STORE_DAMAGED", `${name} has a schema council_log that holds no ledger. Name another database.`)
  );
}

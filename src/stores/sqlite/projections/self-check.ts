import { type Connection, NO_FILE } from "../connection.js";
import { openFile } from "./file.js";
import { labelTerm } from "./search.js";
import { PERIOD_THREADS } from "./tables.js";

const layoutOf = (db: Connection): string =>
  db.prepare("SELECT sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite_%' ORDER BY name").pluck().all().join();

const STRAY_TEXT = `
  SELECT 1 FROM turn_rows u WHERE iif(ordinal IS NULL, coalesce(answer, rationale) NOT NULL,
    NOT EXISTS (SELECT 1 FROM thread_rows t WHERE t.ordinal = u.ordinal))
  UNION ALL SELECT 1 FROM term_rows w WHERE terms NOT NULL AND NOT EXISTS (SELECT 1 FROM thread_rows t WHERE t.ordinal = w.ordinal)
  UNION ALL SELECT 1 FROM thread_rows WHERE (ordinal IS NULL OR thread_id IS NULL) AND coalesce(summary, details) NOT NULL`;

/** A thread that has labels has a status among them. */
const UNFINDABLE = `
  SELECT thread_id FROM thread_rows t WHERE ordinal NOT NULL AND (
    NOT EXISTS (SELECT 1 FROM periods WHERE period = ordinal / ${PERIOD_THREADS} AND convened_at BETWEEN earliest AND latest)
    OR labels LIKE 'status %' AND ordinal NOT IN (SELECT rowid FROM search('"${labelTerm("status ")}"*')))`;

const ERASED_WITH_TERMS = `SELECT thread_id FROM thread_rows
  WHERE summary LIKE '%"erased":true%' AND summary ->> '$.erased' AND ordinal IN (SELECT ordinal FROM term_rows)`;

export function selfCheck(db: Connection): (string | null)[] {
  const fresh = openFile(NO_FILE);
  const expected = layoutOf(fresh);
  fresh.close();
  if (layoutOf(db) !== expected) return [null];
  const found = (sql: string): string[] => db.prepare<[], string>(sql).pluck().all();
  return [...found(UNFINDABLE), ...found(ERASED_WITH_TERMS), ...found(`${STRAY_TEXT} LIMIT 1`).map(() => null)];
}

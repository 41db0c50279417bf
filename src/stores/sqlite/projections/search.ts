// The search index. FTS5 moves its pages' contents about and copies terms into its own keys, so even its secure
// deletion can leave a term behind. It is therefore given only short hashes, which many words share, and finds
// candidates. The words themselves are in `term_rows`, which an erasure blanks, and which confirms each candidate.
import type { Query } from "../../../projections/query.js";
import type { IndexedThread } from "../../../projections/rows.js";
import { termsOf } from "../../../projections/search-terms.js";
import type { Connection } from "../connection.js";

const DIGITS = "0123456789abcdefghijklmnopqrstuv";
const PAIRS = [...DIGITS].flatMap((first) => [...DIGITS].map((second) => first + second));

/** Ten bits for a term's first three characters, five for its first five and ten for all, so a prefix can be sought. */
function hashOf(term: string): string {
  let [hash, start, middle] = [0x811c9dc5, 0, 0];
  for (let at = 0; at < term.length; at++) {
    hash = Math.imul(hash ^ term.charCodeAt(at), 0x9e3779b1);
    if (at < 3) start = hash;
    if (at < 5) middle = hash;
  }
  return `${PAIRS[start >>> 22]}${DIGITS[middle >>> 27]}${PAIRS[hash >>> 22]}`;
}

/**
 * Labels are in the index too, so that any mix of filters and words is one walk along sorted lists. They are in hex,
 * to keep case and punctuation, and begin with a letter that no hash has.
 */
export const labelTerm = (label: string): string => `x${Buffer.from(label).toString("hex")}`;

const CONFIRMED = "EXISTS (SELECT 1 FROM term_rows w WHERE w.ordinal = t.ordinal AND instr(w.terms, sought.value))";

/** The full-text query for a query's candidates, and the condition on `t` that confirms one. */
export function searchFor({ labels, words }: Query): { match: string; sought: string; confirms: string } {
  const hashes = words.map((word) =>
    word.endsWith("*") ? `${hashOf(word.slice(0, -1)).slice(0, word.length > 5 ? 3 : 2)}*` : hashOf(word),
  );
  return {
    match: [...labels.map(labelTerm), ...hashes].join(" "),
    sought: JSON.stringify(words.map((word) => (word.endsWith("*") ? ` ${word.slice(0, -1)}` : ` ${word} `))),
    confirms: words.length === 0 ? "1" : `NOT EXISTS (SELECT 1 FROM json_each(@sought) sought WHERE NOT ${CONFIRMED})`,
  };
}

/** What the index holds of a thread already. */
export interface Indexed {
  readonly events: number;
  readonly labels: readonly string[];
}

function without(items: readonly string[], others: readonly string[]): string[] {
  const known = new Set(others);
  return items.filter((item) => !known.has(item));
}

/**
 * A thread's hashes are only added to, each once, until it is erased. An ordinary deletion would leave one in an older
 * segment, where the secure deletion of an erasure could not find it.
 */
export function indexWriter(db: Connection): (thread: IndexedThread, ordinal: bigint, held?: Indexed) => void {
  const add = db.prepare("INSERT INTO search (rowid, terms) VALUES (?, ?)");
  const drop = db.prepare("INSERT INTO search (search, rowid, terms) VALUES ('delete', ?, ?)");
  const setSecure = db.prepare("INSERT INTO search (search, rank) VALUES ('secure-delete', ?)");
  const addTerms = db.prepare("INSERT INTO term_rows VALUES (?, ?)");
  const heldTerms = db.prepare<[bigint], string>("SELECT terms FROM term_rows WHERE ordinal = ?").pluck();
  const blankTerms = db.prepare("UPDATE term_rows SET ordinal = NULL, terms = NULL WHERE ordinal = ?");
  const text = (labels: readonly string[], hashes: readonly string[]): string =>
    `${labels.map(labelTerm).join(" ")} ${hashes.join(" ")}`;

  return ({ labels, words, erased }, ordinal, held) => {
    let terms = termsOf(words.slice(held?.events).join(" "));
    let hashes = terms.map(hashOf);
    if (held) {
      const oldTerms = heldTerms.all(ordinal).flatMap((row) => row.trim().split(" "));
      const oldHashes = [...new Set(oldTerms.map(hashOf))];
      [terms, hashes] = [without(terms, oldTerms), without(hashes, oldHashes)];
      if (erased) setSecure.run(1n);
      drop.run(ordinal, text(without(held.labels, labels), erased ? oldHashes : []));
      if (erased) setSecure.run(0n);
      if (erased) blankTerms.run(ordinal);
    }
    if (terms.length > 0) addTerms.run(ordinal, ` ${terms.join(" ")} `);
    add.run(ordinal, text(held ? without(labels, held.labels) : labels, hashes));
  };
}

/** Does a part of a merge of the index, and tells whether there was anything to do. */
export function mergeIndex(db: Connection, pages: number): boolean {
  const changes = db.prepare<[], number>("SELECT total_changes()").pluck();
  const before = changes.get() as number;
  db.prepare("INSERT INTO search (search, rank) VALUES ('merge', ?)").run(BigInt(pages));
  return (changes.get() as number) - before >= 2;
}

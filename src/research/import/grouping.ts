import { codeOf, refuse } from "../../domain/errors.js";
import { openScratch } from "../../stores/scratch/database.js";

/** More than any thread that fits the ledger's limits is likely to need, and little enough to hold in memory. */
const LARGEST_GROUP = 96 * 1024 * 1024;
const MOST_ITEMS = 100_000;

export interface Group<Item> {
  readonly key: string;
  /** In the order in which they were added. */
  readonly items: Item[];
  /** The group was too large, and `items` is only its beginning. */
  readonly overflowed: boolean;
}

export interface Grouping<Item> extends Disposable {
  add(key: string, item: Item): void;
  /** In the order in which their keys first came. */
  groups(): Generator<Group<Item>>;
}

function onDisk<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!/^SQLITE_(FULL|IOERR|CANTOPEN)/.test(codeOf(error))) throw error;
    return refuse("STORE_UNAVAILABLE", "There is no room to sort the file. Free some space, or set SQLITE_TMPDIR.");
  }
}

/** Brings a file's records together by thread, in a temporary database that has no name and ends with the process. */
export function openGrouping<Item>(): Grouping<Item> {
  const db = openScratch("disk", "PRAGMA journal_mode = OFF; CREATE TABLE items (place INTEGER, json TEXT)");
  const insert = db.prepare("INSERT INTO items VALUES (?, ?)");
  const places = new Map<string, number>();
  return {
    add(key, item) {
      onDisk(() => insert.run(places.getOrInsert(key, places.size), JSON.stringify(item)));
    },
    *groups() {
      onDisk(() => db.exec("CREATE INDEX by_place ON items (place); COMMIT"));
      const select = db.prepare<[number], string>("SELECT json FROM items WHERE place = ? ORDER BY rowid").pluck();
      for (const [key, place] of places) {
        const items: Item[] = [];
        let [size, overflowed] = [0, false];
        for (const json of select.iterate(place)) {
          items.push(JSON.parse(json));
          size += json.length;
          overflowed = size > LARGEST_GROUP || items.length > MOST_ITEMS;
          if (overflowed) break;
        }
        yield { key, items, overflowed };
      }
    },
    [Symbol.dispose]: () => void db.close(),
  };
}

export function itemsOf<Item>({ items, overflowed }: Group<Item>): Item[] {
  if (overflowed) refuse("TOO_LARGE", "Far more was said under this id than one thread holds. Check the threads' ids.");
  return items;
}

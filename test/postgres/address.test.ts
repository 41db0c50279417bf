import { expect, test } from "vitest";
import { parseAddress } from "../../src/stores/postgres/address.js";

test.for([
  ["postgres://u:sec@secret@db/ledger?password=secret", "postgres://db/ledger", 1],
  [" PostgreSQL://u:secret@a:5432,[::1]:6432/ledger\n", "postgres://a:5432,[::1]:6432/ledger", 2],
  ["postgres:///ledger?host=/run/postgresql", "postgres:///ledger", 1],
])("%j is named without its password", ([location, name, count]) => {
  expect(parseAddress(location)).toMatchObject({ name, servers: { length: count } });
});

test.for([
  "postgres://u:sec/secret@db/ledger",
  "postgres://u:secret#@db/ledger",
  "postgres://u:12?secret@db/ledger",
  "postgres://u:secret/ledger",
  "postgres://db/ledger&password=secret",
  "postgres://db:99999/secret",
  "postgres:u:secret@db",
])("%j is refused without being quoted", (location) => {
  expect(() => parseAddress(location)).toThrow(/^The store's address (?!.*secret)/);
});

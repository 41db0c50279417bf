import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LedgerError } from "../../src/domain/errors.js";
import { parseAddress } from "../../src/stores/eventstore/address.js";
import { createClient } from "../../src/stores/eventstore/client.js";

test("the password and the ledger are taken out of what the client is given", () => {
  expect(
    parseAddress(" KurrentDB+discover://ada:p%40ss:w@db.test:2113/?TLS=true&ledger=team-a&nodePreference=follower\n"),
  ).toEqual({
    connectionString: "esdb+discover://db.test:2113?tls=true",
    credentials: { username: "ada", password: "p@ss:w" },
    ledger: "team-a",
    deadlineMs: 10_000,
    name: "esdb+discover://db.test:2113?ledger=team-a",
  });
  expect(parseAddress("esdb://a.test,b.test:2114").connectionString).toBe("esdb://a.test,b.test:2114");
});

test.each([
  ["esdb://ada:hunter2", "no valid host"],
  ["esdb://ada:hunter2/x@db.test", "percent-encode"],
  ["esdb://ada:12?hunter2@db.test", "percent-encode"],
  ["esdb://ada:hunter2%@db.test", "%25"],
  ["esdb://hunter2@db.test", "both a user and a password"],
  ["esdb:/ada:hunter2@db.test", "malformed"],
  ["esdb://db.test?password=hunter2", "unknown option in place 1"],
  ["esdb://db.test?tls=hunter2", "value for tls"],
  ["esdb://db.test?tls=false&tls=true", "tls twice"],
  ["esdb://db.test?ledger=a.b", "value for ledger"],
  ["esdb://ada:hunter2@db.test,127.0.0.1:2113", "needs a host name"],
  ["esdb://db.test:99999", "no valid host"],
])("%s is refused without being quoted", (location, cause) => {
  expect(() => parseAddress(location)).toThrow(cause);
  expect(() => parseAddress(location)).not.toThrow("hunter2");
});

test("any address is refused or yields a client, and its password goes nowhere else", async () => {
  const pieces = fc.constantFrom(
    "db.test",
    ":",
    "2113",
    "@",
    "/",
    "?",
    "&",
    "=",
    "%",
    ",",
    "#",
    " ",
    "?tls=false",
    "&tlsCAFile=",
    "ledger",
  );
  const noise = fc.array(pieces, { maxLength: 6 }).map((parts) => parts.join(""));
  await fc.assert(
    fc.property(noise, noise, (before, after) => {
      try {
        const { credentials, ...address } = parseAddress(`esdb://ada:${before}hunter2@db.test${after}`);
        expect(JSON.stringify(address)).not.toContain("hunter2");
        // A client connects only at its first call.
        createClient(address);
      } catch (error) {
        expect(error).toBeInstanceOf(LedgerError);
        expect(error.message).not.toContain("hunter2");
      }
    }),
    { seed: 4, numRuns: 300 },
  );
});

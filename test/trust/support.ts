import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { auditMethods } from "../../src/audit/library.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { testStandIn } from "../eventstore/support.js";
import { inThread, wholeCouncil } from "../support/commands.js";
import { readLines, root, scratch } from "../support/files.js";
import { openTestLedger, principal } from "../support/ledger.js";

export const stores = ["SQLite", "EventStoreDB"];

/** Where a new ledger of this kind can go. `dir` gets every local file of it. */
export async function placeFor(kind) {
  if (kind === "SQLite") {
    const dir = scratch();
    return { dir, store: join(dir, "ledger.db") };
  }
  const standIn = await testStandIn();
  vi.stubEnv("COUNCIL_SIGNING_KEY", join(standIn.cache, "key.pem"));
  return { dir: standIn.cache, store: standIn.url, standIn };
}

/** A test ledger with the library's audit methods. It is closed when the test ends, if the test has not done so. */
export async function open(store) {
  const ledger = await openTestLedger({ store });
  let closing = null;
  const close = () => (closing ??= ledger.engine.close());
  onTestFinished(close);
  return {
    ...ledger,
    ...auditMethods(ledger.engine),
    close,
    async sendAll(commands) {
      const replies = await Promise.all(commands.map((command) => ledger.engine.send(command, principal)));
      expect(replies.filter(({ ok }) => !ok)).toEqual([]);
    },
  };
}

export async function newLedger(kind = "SQLite") {
  const place = await placeFor(kind);
  return { ...place, ...(await open(place.store)) };
}

export const councils = (...threadIds) => threadIds.flatMap((threadId) => inThread(threadId, wholeCouncil()));
export const named = (count, prefix = "t") => Array.from({ length: count }, (_, n) => `${prefix}${n}`);

export const examples = () =>
  readdirSync(join(root, "examples"))
    .filter((name) => /^\d.*\.jsonl$/.test(name))
    .flatMap((name) => readLines(join(root, "examples", name)));

/** A council in which `word` stands in the question, the context and each proposal, `times` over. */
export const councilSaying = (threadId, word, times = 1) =>
  inThread(threadId, wholeCouncil(undefined, { question: `Is ${word} right?`, context: `${word} `.repeat(times) })).map(
    (command, place) => ({
      ...command,
      id: `c${place}`,
      data: command.type === "propose" ? { ...command.data, rationale: `${word}. `.repeat(times) } : command.data,
    }),
  );

/** Changes a SQLite file behind the ledger's back. */
export function withDatabase(path, work) {
  const db = new Database(path);
  try {
    db.pragma("synchronous = OFF");
    return typeof work === "string" ? db.exec(work) : work(db);
  } finally {
    db.close();
  }
}

/** A byte search, in a process of its own: closing a database's file here would drop this process's locks on it. */
export function filesHolding(dir, ...words) {
  const { status, stdout, stderr } = spawnSync("grep", ["-rlaF", ...words.flatMap((word) => ["-e", word]), dir], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, LC_ALL: "C" },
  });
  expect([0, 1], stderr).toContain(status);
  return stdout.split("\n").filter(Boolean);
}

export const codesOf = ({ problems }) => problems.map(({ code }) => code);

/** Whole numbers below a bound, the same on every run. */
export function seeded(seed) {
  let state = seed;
  return (bound) => {
    state = (state * 48271) % 2147483647;
    return Math.floor((state / 2147483647) * bound);
  };
}

/** The path to every part of a JSON value. */
export const pathsIn = (value, path = []) =>
  typeof value === "object" && value !== null
    ? [path, ...Object.keys(value).flatMap((key) => pathsIn(value[key], [...path, key]))]
    : [path];

import { describe, expect, test } from "vitest";
import { verify } from "../../src/audit/verify/verify.js";
import { rebuild } from "../../src/handlers/projections.js";
import { logLines } from "../../src/handlers/queries/log.js";
import { testCli } from "../support/cli.js";
import { inThread, resolve, skipCouncil } from "../support/commands.js";
import { toLines } from "../support/files.js";
import { codesOf, councils, named, newLedger, open, stores, withDatabase } from "./support.js";

/** More than one batch of a scan. */
const THREADS = 140;

/** The ledger as seen by a reader whose scan pauses after its first batch, while `meanwhile` runs. */
function interrupted({ engine }, meanwhile) {
  let due = true;
  async function* readAll(scan) {
    for await (const batch of engine.store.readAll(scan)) {
      yield batch;
      if (due) await meanwhile();
      due = false;
    }
  }
  return { ...engine, store: { ...engine.store, readAll } };
}

describe.each(stores)("on %s", (kind) => {
  async function busy() {
    const ledger = await newLedger(kind);
    // One early thread goes on at the very end, so that an erasure takes only a part of its text from a reader.
    await ledger.sendAll(councils(...named(THREADS)));
    await ledger.sendAll([...inThread("t0", [resolve({ answer: "Red" })]), ...councils("last")]);
    await rebuild(ledger.engine);
    const other = await open(ledger.store);
    const reader = interrupted(ledger, async () => {
      await other.sendAll(councils("new"));
      await other.erase(["t0", "last"], { reason: "privacy" });
      await other.checkpoint();
    });
    return { ledger, reader };
  }

  test("verify raises no alarm when another process writes, erases and seals in mid-pass", async () => {
    const { ledger, reader } = await busy();
    const { note, key } = await ledger.checkpoint();
    expect(await verify(reader, { checkpoint: note, key })).toMatchObject({ problems: [], threads: THREADS + 1 });
  });

  test("a backup that an erasure overtakes still restores, with none of the erased text", async () => {
    const { ledger, reader } = await busy();
    const backup = [];
    for await (const lines of logLines(reader)) backup.push(...lines.map((line) => JSON.parse(line)));
    expect(backup[0]).toHaveProperty("data");
    const copy = await newLedger();
    await copy.restore(backup);
    const [restored, original] = await Promise.all([copy, ledger].map(({ engine }) => everyLine(engine)));
    expect(restored).toEqual(original);
    expect((await copy.verify()).problems).toEqual([]);
  });
});

async function everyLine(engine) {
  const all = [];
  for await (const lines of logLines(engine)) all.push(...lines);
  return all;
}

test("verify and bundle hold all the while that two other processes write", async () => {
  const ledger = await newLedger();
  await ledger.sendAll(councils("t"));
  const cli = testCli({ COUNCIL_STORE: ledger.store });
  const writers = ["a", "b"].map((prefix) => ({ prefix, child: cli.start(["send", "--json"]) }));
  for (const { child } of writers) child.stdout.resume();
  const sizes = new Set();
  for (let round = 0; sizes.size < 8; round++) {
    for (const { prefix, child } of writers) if (round < 40) child.stdin.write(toLines(councils(`${prefix}${round}`)));
    const { checkpoint } = await ledger.bundle("t");
    const { problems, events } = await ledger.verify({ checkpoint, key: (await ledger.checkpoint()).key });
    expect(problems).toEqual([]);
    sizes.add(events);
    if (round === 0) await expect.poll(() => ledger.engine.store.head(), { timeout: 60_000 }).toBe("24");
    if (events === 8 + 2 * 40 * 8) break;
    await new Promise((next) => setTimeout(next, 10));
  }
  expect(sizes.size).toBeGreaterThan(1);
});

test("chains are followed across more threads than are kept in memory", async () => {
  const ledger = await newLedger();
  await ledger.sendAll(councils("a", "b", "c"));
  await ledger.sendAll(named(4200).flatMap((threadId) => inThread(threadId, [skipCouncil()])));
  await ledger.sendAll(inThread("a", [resolve({ answer: "Red" })]));
  await ledger.erase("b", { reason: "other" });
  expect(await ledger.verify()).toMatchObject({ problems: [], threads: 4203 });
  withDatabase(ledger.store, "DELETE FROM events WHERE position = 8; DELETE FROM texts WHERE position = 20");
  const { problems } = await ledger.verify();
  expect(problems).toContainEqual(expect.objectContaining({ threadId: "a", seq: 7, code: "EVENT_MISSING" }));
  expect(problems).toContainEqual(expect.objectContaining({ threadId: "c", seq: 3, code: "TEXT_MISSING" }));
  expect(codesOf({ problems })).not.toContain("TEXT_REMAINS");
});

import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { LedgerError } from "../../src/domain/errors.js";
import { rebuild, updateProjections } from "../../src/handlers/projections.js";
import { replay } from "../../src/handlers/queries/replay.js";
import { quickCli } from "../support/cli.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { scratch } from "../support/files.js";
import {
  codesOf,
  councilSaying,
  councils,
  filesHolding,
  named,
  newLedger,
  open,
  seeded,
  stores,
  withDatabase,
} from "./support.js";
import { eraseCommand, fork, holdsWord, WORD, worded } from "./worded-ledger.js";

describe.each(stores)("on %s", (kind) => {
  test("erasing leaves no word in any file, takes the forks, and keeps the record and the proofs", async () => {
    const ledger = await worded(kind);
    const [before, { note, key }] = [await ledger.record(), await ledger.checkpoint()];
    const salts = (await ledger.log("t")).map(({ salt }) => salt);
    const erased = await ledger.erase("t", { reason: "privacy", actor: "dpo" });
    expect(erased).toMatchObject({ threads: ["t"], forks: ["child", "grandchild"], parents: [] });
    expect(holdsWord(ledger)).toEqual([]);
    expect(filesHolding(ledger.dir, ...salts)).toEqual([]);

    const { gate, rounds, convenedAt } = before;
    expect(await ledger.record()).toMatchObject({ erased: true, question: null, gate, rounds, convenedAt });
    expect((await ledger.log("grandchild")).slice(-2)).toMatchObject([
      { kind: "council_skipped" },
      { kind: "council_erased", actor: "dpo", facts: { reason: "privacy" } },
    ]);
    expect((await ledger.record("t3")).question).toBe("Is wombat right?");

    // Every command is delivered again, the erase too.
    await ledger.sendAll([...councilSaying("t", WORD, 900), eraseCommand("t")]);
    await rebuild(ledger.engine);
    expect(holdsWord(ledger)).toEqual([]);
    expect((await ledger.verify({ checkpoint: note, key })).problems).toEqual([]);
    expect(await replay(ledger.engine)).toMatchObject({ ok: true, erased: 3 });
  });

  test("a fork that is written as its parent is erased goes too", async () => {
    const ledger = await worded(kind);
    await ledger.play(eraseCommand("t"));
    const [first] = await fork(ledger, "t", "late", 3);
    expect(first.error.code).toBe("THREAD_ERASED");
    expect(holdsWord(ledger)).toEqual([]);
  });
});

test("a writer that is running already finishes an erasure that has stalled", async () => {
  vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const ledger = await worded();
  const { store } = ledger.engine;
  vi.spyOn(store, "destroyText").mockRejectedValueOnce(new LedgerError("STORE_UNAVAILABLE", "The disk is full."));
  expect((await ledger.send(eraseCommand("t"))).error.code).toBe("STORE_UNAVAILABLE");
  expect((await ledger.log()).filter((event) => JSON.stringify(event).includes(WORD))).toEqual([]);
  const pendingAfterRound = () => vi.advanceTimersByTime(3000) && store.pendingErasures();
  await expect.poll(pendingAfterRound, { timeout: 60_000 }).toEqual([]);
  expect(holdsWord(ledger)).toEqual([]);
});

test("a pending mark with no event behind it destroys nothing, and text that was put back is erased again", async () => {
  const first = await worded();
  await first.erase("child", { reason: "other" });
  await first.close();
  withDatabase(first.store, "INSERT INTO pending_erasures VALUES ('t')");
  withDatabase(first.store, `UPDATE texts SET data = '{"a": "numbat"}' WHERE data = ''`);
  const next = await open(first.store);
  expect((await next.record()).question).toContain(WORD);
  expect(await next.erase(["child", "grandchild"], { reason: "other" })).toMatchObject({ parents: ["t"] });
  expect(filesHolding(first.dir, "numbat")).toEqual([]);
  expect((await next.verify()).problems).toEqual([]);
});

test("many erasures sent together share one run, and closing waits for them", async () => {
  const ledger = await newLedger();
  const threadIds = named(30);
  await ledger.sendAll(threadIds.flatMap((id) => councilSaying(id, WORD)));
  const { store } = ledger.engine;
  const { destroyText } = store;
  const calls = [];
  store.destroyText = (ids) => calls.push(ids.length) && destroyText(ids);
  const sent = ledger.sendAll(threadIds.map(eraseCommand));
  await ledger.close();
  expect(calls).toEqual([30]);
  expect(holdsWord(ledger)).toEqual([]);
  await sent;
});

test("the verb asks first, refuses all if one thread is open, and says what it cannot reach", async () => {
  const ledger = await worded();
  await ledger.sendAll([...councils("closed"), ...inThread("open", [convene()])]);
  await expect(ledger.erase(["closed", "open"], { reason: "other" })).rejects.toMatchObject({ code: "THREAD_OPEN" });
  await expect(ledger.erase("closed", { reason: "whim" })).rejects.toMatchObject({ code: "INVALID_COMMAND" });
  expect((await ledger.record("closed")).erased).toBe(false);

  const cli = quickCli({ COUNCIL_STORE: ledger.store });
  const erase = (answer) => cli.run(["erase", "child", "--reason", "secret"], answer);
  expect(await erase("")).toMatchObject({ status: 2, stderr: expect.stringContaining("pass --yes") });
  expect(await erase("n\n")).toMatchObject({ status: 1, stderr: expect.stringContaining("follow-up grandchild") });
  expect((await ledger.record("child")).erased).toBe(false);
  expect(await erase("y\n")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/thread t, the parent.*backups/s),
  });
  expect((await ledger.record("grandchild")).erased).toBe(true);
});

test("a filter chooses what is erased, passes over what is in use, and a dry run changes nothing", async () => {
  const ledger = await worded();
  await ledger.sendAll([...inThread("waits", wholeCouncil(undefined, { riskTier: "T4" })), ...councils("closed")]);
  const until = new Date().toISOString();
  const passedOver = [
    { threadId: "t", why: "grandchild came from it, and it is still open" },
    { threadId: "child", why: "grandchild came from it, and it is still open" },
    { threadId: "grandchild", why: "it is still open" },
    { threadId: "waits", why: "it awaits a ruling" },
  ];
  const cli = quickCli({ COUNCIL_STORE: ledger.store });
  const threads = [...named(8), "closed"];
  expect(await cli.json("erase", "--until", until, "--dry-run")).toMatchObject({ threads, passedOver });
  expect((await ledger.record("closed")).erased).toBe(false);
  for (const filter of [{}, { search: " " }, { tags: {} }, { member: "" }])
    await expect(ledger.erase(filter, { reason: "retention" })).rejects.toThrow("would choose every thread");
  expect(await ledger.erase({ until }, { reason: "retention" })).toMatchObject({ threads, passedOver });
  expect(filesHolding(ledger.dir, "wombat")).toEqual([]);
  expect(await ledger.erase({ until }, { reason: "retention" })).toMatchObject({ threads: [] });
});

test("threads that were projected turn by turn, and erased at random moments, leave no word", async () => {
  const ledger = await newLedger();
  const random = seeded(5);
  const marker = (id) => `qz${id}qz`;
  // The index drops the letters that a word shares with the one before it, so each word begins differently.
  const said = (id) => Array.from({ length: 1 + random(60) }, () => random(46_656).toString(36) + marker(id)).join(" ");
  const due = named(40).map((id) => councilSaying(id, said(id)));
  const erased = [];
  while (due.length > 0) {
    const place = random(Math.min(5, due.length));
    const command = due[place].shift();
    await ledger.sendAll([command]);
    if (random(3) === 0) await updateProjections(ledger.engine);
    if (due[place].length > 0) continue;
    due.splice(place, 1);
    if (random(2) === 0) erased.push(...(await ledger.erase(command.threadId, { reason: "other" })).threads);
  }
  expect([erased.length > 9, filesHolding(ledger.dir, ...erased.map(marker))]).toEqual([true, []]);
  expect((await ledger.verify()).problems).toEqual([]);
});

test.each([
  ["erased on a copy that is put back", "TEXT_REMAINS", (copy) => copy.erase("t", { reason: "other" })],
  ["absent from an older copy that is put back", "PROJECTION_DIFFERS", null],
])("words that were %s are reported, and the next query removes them", async (_, code, change) => {
  const first = await newLedger();
  await first.sendAll(councils("older"));
  await first.close();
  const elsewhere = join(scratch(), "ledger.db");
  copyFileSync(first.store, elsewhere);
  const ledger = await open(first.store);
  await ledger.sendAll(councilSaying("t", WORD, 900));
  await updateProjections(ledger.engine);
  await ledger.close();
  if (change) {
    for (const end of ["", "-key"]) copyFileSync(first.store + end, elsewhere + end);
    const copy = await open(elsewhere);
    await change(copy);
    await copy.close();
  } else rmSync(`${first.store}-signed`);
  copyFileSync(elsewhere, first.store);

  const next = await open(first.store);
  expect(codesOf(await next.verify())).toEqual([code]);
  await updateProjections(next.engine);
  expect([holdsWord(first), (await next.verify()).problems]).toEqual([[], []]);
});

import { expect, test, vi } from "vitest";
import { finished, testCli } from "../support/cli.js";
import { councils, names } from "./closed-ledger.js";
import { checkViews, fileLedger, idsOf, sendAll } from "./support.js";

test("rebuilds in other processes lock no writer out, and no query meanwhile misses a thread", async () => {
  const cli = testCli();
  const ledger = await fileLedger(cli.store);
  const ids = names(700);
  await sendAll(ledger, councils(ids));
  let running = true;
  const rebuilds = Promise.all([cli.json("rebuild"), cli.json("rebuild")]).finally(() => {
    running = false;
  });
  while (running) {
    ids.push(`t${ids.length}`);
    await sendAll(ledger, councils(ids.slice(-1)));
    expect(await idsOf(ledger.engine, { status: "decided" })).toEqual(ids);
  }
  for (const { ok, threads } of await rebuilds) expect([ok, threads >= 700]).toEqual([true, true]);
  expect(await idsOf(ledger.engine, { search: "colour" })).toEqual(ids);
  expect(await checkViews(ledger.engine)).toEqual([]);
});

test("a rebuild that is killed midway is finished by the next query", async () => {
  const cli = testCli();
  const ledger = await fileLedger(cli.store);
  await sendAll(ledger, councils(names(700)));
  const views = await ledger.engine.projections();
  await views.progress();
  const child = cli.start(["rebuild"]);
  const ended = finished(child);
  await vi.waitUntil(async () => (await views.progress()).events > 0, { timeout: 60_000, interval: 2 });
  child.kill("SIGKILL");
  await ended;
  expect(await idsOf(ledger.engine, { search: "colour" })).toEqual(names(700));
  expect(await checkViews(ledger.engine)).toEqual([]);
});

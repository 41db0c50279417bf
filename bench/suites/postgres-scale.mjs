// What a command, a record and a page cost on PostgreSQL, in a ledger of one size and of ten times that.

import { readPage } from "../../dist/handlers/queries/list.js";
import { openLedger } from "../../dist/index.js";
import { openStorage } from "../../dist/open.js";
import { sql, startPostgres } from "../../infra/postgres/server.mjs";
import { elapsed, fillLedger, LARGE, mustSucceed, percentile, realCouncil, report, threadIdOf } from "../support.mjs";

const TRIES = 200;
/** So that the ledger fills in about a minute, only one thread in this many is a whole council. The rest are briefs. */
const WHOLE_EVERY = 20;

function councilOf(n) {
  const data = { question: `Ship build b${n}?`, modelBindings: ["a", "b"], tags: { team: `t${n % 3}` } };
  return n % WHOLE_EVERY === 0 ? realCouncil(n) : [{ type: "convene", threadId: threadIdOf(n), data }];
}

async function costsIn(store, threads) {
  const [ledger, storage] = [await openLedger({ store }), await openStorage(store, "existing")];
  await ledger.list({ search: "nowhere" });
  // As autovacuum would have by the time that a real ledger is this large.
  await sql(store, "VACUUM ANALYZE");
  const anyWhole = () => Math.floor((Math.random() * threads) / WHOLE_EVERY) * WHOLE_EVERY;
  const { convenedAt: since } = await ledger.record(threadIdOf(threads / 2));
  const page = (filter, newestFirst = true) => readPage(storage, filter, { limit: 50, newestFirst });
  const commands = Array.from({ length: TRIES }, (_, n) => realCouncil(LARGE + threads + n)).flat();
  const jobs = {
    "a record": () => ledger.record(threadIdOf(anyWhole())),
    "a page": () => page({}),
    "a page with a tag and a common word": () => page({ tags: { team: "t1" }, search: "ship" }),
    "a page with a rare word": () => page({ search: `b${anyWhole() + 1}` }),
    "a page from a date": () => page({ since }, false),
    "a command": async () => mustSucceed(await ledger.send(commands.shift())),
  };
  const costs = {};
  for (const [name, job] of Object.entries(jobs)) {
    const times = [];
    while (times.length < 2 * TRIES) times.push(await elapsed(job));
    // The first half only warms up, or the smaller ledger would be measured on colder code.
    costs[name] = percentile(times.slice(TRIES), 0.5);
  }
  await Promise.all([ledger.close(), storage.close()]);
  return costs;
}

const postgres = await startPostgres();
try {
  const [store, small] = [postgres.url(), LARGE / 10];
  await fillLedger(store, small, 0, councilOf);
  const before = await costsIn(store, small);
  await fillLedger(store, LARGE, small, councilOf);
  for (const [name, cost] of Object.entries(await costsIn(store, LARGE))) {
    report(`${name}, ${small.toLocaleString("en")} threads`, before[name], "ms");
    report(`  at ${LARGE.toLocaleString("en")} threads`, cost, "ms");
  }
} finally {
  await postgres.remove();
}

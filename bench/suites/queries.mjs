// The projections: building them, a page of the list, search, SQL and exports, on a ledger and on one a tenth its size.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { verify } from "../../dist/audit/verify/verify.js";
import { readPage } from "../../dist/handlers/queries/list.js";
import { openLedger } from "../../dist/index.js";
import { openStorage } from "../../dist/open.js";
import {
  bin,
  elapsed,
  fillLedger,
  freshFile,
  LARGE,
  mustSucceed,
  percentile,
  realCouncil,
  report,
  scriptedCouncil,
  sharedLedger,
} from "../support.mjs";

const SMALL = Math.ceil(LARGE / 10);
const ROUNDS = 200;
const label = (threads) => `${threads.toLocaleString("en")} threads`;

/** In a process of its own, so that the memory is the rebuild's alone. */
function rebuilt(store) {
  const script = `
    import { monitorEventLoopDelay } from "node:perf_hooks";
    const { openLedger } = await import(${JSON.stringify(new URL("../../dist/index.js", import.meta.url))});
    const ledger = await openLedger({ store: process.argv[1] });
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    const start = performance.now();
    const { events } = await ledger.rebuild();
    const seconds = (performance.now() - start) / 1000;
    await ledger.close();
    console.log(JSON.stringify({ rate: events / seconds, stall: delay.max / 1e6, memory: process.resourceUsage().maxRSS / 1024 }));`;
  return JSON.parse(execFileSync(process.execPath, ["--input-type=module", "-e", script, store]));
}

const stores = [await sharedLedger(SMALL), await sharedLedger(LARGE)];
for (const [place, threads] of [SMALL, LARGE].entries()) {
  const { rate, stall, memory } = rebuilt(stores[place]);
  report(`rebuild, ${label(threads)}`, rate, "events/s");
  report(`rebuild, ${label(threads)}: peak memory`, memory, "MB");
  report(`rebuild, ${label(threads)}: longest stall of the event loop`, stall, "ms");
}

const storages = await Promise.all(stores.map((store) => openStorage(store, "existing")));
const pageOf = (storage, filter) => readPage(storage, filter, { limit: 50, newestFirst: true });

/** Each filter takes the oldest thread, which is the farthest from where a newest-first page starts. */
const filters = {
  "no filter": () => ({}),
  "awaiting a ruling": () => ({ awaiting: true }),
  "status, gate and member": ({ members }) => ({ status: "decided", gate: "adopt", member: members[0] }),
  "a tier that no thread has": () => ({ riskTier: "T4" }),
  "two common filters that no thread fits together": () => ({ status: "decided", awaiting: true }),
  "the oldest days": ({ convenedAt }) => ({ until: convenedAt }),
  "search for common words": () => ({ search: "the of and" }),
  "search for common words, awaiting a ruling": () => ({ search: "the of and", awaiting: true }),
  "search for a whole question": ({ question }) => ({ search: question.slice(0, 200) }),
  "search for an absent word": () => ({ search: "the xylophonist" }),
  "search for a word's beginning": () => ({ search: "elect*" }),
};
const oldest = await Promise.all(
  storages.map(async (storage) => (await readPage(storage, {}, { limit: 1 })).threads[0]),
);
for (const [name, filterFor] of Object.entries(filters)) {
  const times = [[], []];
  for (let round = 0; round < ROUNDS; round++)
    for (const [place, storage] of storages.entries())
      times[place].push(await elapsed(() => pageOf(storage, filterFor(oldest[place]))));
  report(`a page, ${name}: p99`, percentile(times[1], 0.99), "ms");
  report("  median, over that of a tenth the threads", percentile(times[1], 0.5) / percentile(times[0], 0.5), "×");
}

const events = SMALL * realCouncil(0).length;
const checking = await elapsed(async () => {
  if (!(await verify(storages[0])).ok) throw new Error("the projections differ from the log");
});
report(`verify, with projections, ${label(SMALL)}`, (events * 1000) / checking, "events/s");
for (const storage of storages) await storage.close();

const verb = (store, ...args) =>
  elapsed(() => execFileSync(process.execPath, [bin, ...args, "--store", store], { stdio: "ignore" }));
const statements = {
  "one thread's turns": `SELECT * FROM turns WHERE thread_id = '${oldest[1].threadId}'`,
  "a count of threads": "SELECT gate, count(*) FROM threads WHERE dissent GROUP BY 1",
  "a sum over turns": "SELECT model, sum(output_tokens) FROM turns GROUP BY 1",
};
for (const [name, statement] of Object.entries(statements))
  report(`council sql, ${name}, ${label(LARGE)}`, await verb(stores[1], "sql", statement), "ms");
report(`council list --json, ${label(LARGE)}`, (LARGE * 1000) / (await verb(stores[1], "list", "--json")), "threads/s");
for (const format of ["csv", "prov", "provenance"])
  report(
    `council export --format ${format}`,
    (SMALL * 1000) / (await verb(stores[0], "export", "--format", format)),
    "threads/s",
  );

const SIZED = Math.min(SMALL, 2000);
for (const [name, councilOf] of [
  ["8 × 1.5 KB of scripted text", scriptedCouncil],
  ["real text", realCouncil],
]) {
  const store = freshFile();
  await fillLedger(store, SIZED, 0, councilOf);
  await verb(store, "rebuild");
  const [log, views] = [store, `${store}-views`].map((file) => statSync(file).size / SIZED);
  report(`a council of ${name}: ledger, projections and index`, log + views, "bytes");
  report("  of which projections and index", views, "bytes");

  const ledger = await openLedger({ store });
  const times = [];
  for (const command of Array.from({ length: 30 }, (_, n) => councilOf(SIZED + n)).flat()) {
    mustSucceed(await ledger.send(command));
    times.push(await elapsed(() => ledger.list({ riskTier: "T4" })));
  }
  report("  a list straight after each command: p99", percentile(times, 0.99), "ms");
  await ledger.close();
}

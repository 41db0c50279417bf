// Every verb of the core, on an empty ledger, a medium one and a large one, with real text.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { readPage } from "../../dist/handlers/queries/list.js";
import { openLedger } from "../../dist/index.js";
import { openStorage } from "../../dist/open.js";
import {
  bin,
  fillLedger,
  freshFile,
  LARGE,
  mustSucceed,
  percentile,
  rate,
  realCouncil,
  report,
  scratch,
  scriptedCouncil,
  threadIdOf,
} from "../support.mjs";

const MEDIUM = LARGE / 10;
const peakFile = join(scratch, "peak");
const probe = join(scratch, "probe.mjs");
writeFileSync(
  probe,
  `import { writeFileSync } from "node:fs"; process.on("exit", () => writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS / 1024)));`,
);

function node(...args) {
  const start = performance.now();
  const { status, stderr } = spawnSync(process.execPath, args, {
    stdio: ["ignore", "ignore", "pipe"],
    encoding: "utf8",
    cwd: scratch,
  });
  if (status !== 0) throw new Error(`${args.join(" ")} failed: ${stderr}`);
  return performance.now() - start;
}

/** The median of a short run, start to exit. */
const typical = (...args) =>
  percentile(
    Array.from({ length: 9 }, () => node(...args)),
    0.5,
  );

function long(title, ...args) {
  report(title, node("--import", pathToFileURL(probe).href, bin, ...args) / 1000, "s");
  report("  peak memory", Number(readFileSync(peakFile, "utf8")), "MB");
}

function commandsFile(first, count) {
  const path = freshFile();
  const file = openSync(path, "w");
  for (let n = first; n < first + count; n++)
    writeFileSync(
      file,
      realCouncil(n)
        .map((command) => `${JSON.stringify(command)}\n`)
        .join(""),
    );
  closeSync(file);
  return path;
}

const bare = typical("-e", "0");
report("node -e 0", bare, "ms");
report("demo", node(bin, "demo", "--store", freshFile()), "ms");

const costs = new Map();
for (const threads of [0, MEDIUM, LARGE]) {
  const store = freshFile();
  const at = `${threads.toLocaleString("en")} threads:`;
  const verb = (...args) => [...args, "--store", store];
  if (threads === 0) {
    await fillLedger(store, 1);
  } else {
    long(`${at} send them all`, ...verb("send", commandsFile(0, threads)));
    for (const name of ["rebuild", "log", "verify", "replay"]) long(`${at} ${name}`, ...verb(name));
    long(`${at} list them all`, ...verb("list"));
  }

  const id = threadIdOf(0);
  report(`${at} show, start to exit`, typical(bin, ...verb("show", id)) / bare, "× node -e 0");
  for (const args of [
    ["next", id, "--at", "3"],
    ["resolve", id, "yes"],
    ["list", "--tag", "item=37003", "--gate", "escalate"],
    ["checkpoint"],
  ]) {
    report(`${at} ${args[0]}, start to exit`, typical(bin, ...verb(...args)), "ms");
  }

  const ledger = await openLedger({ store });
  const anyThread = (n) => threadIdOf((n * 7919) % Math.max(1, threads));
  const storage = await openStorage(store, "existing");
  const cost = {
    record: 1e6 / (await rate((n) => ledger.record(anyThread(n)))),
    "page of 50": 1e6 / (await rate(() => readPage(storage, {}, { limit: 50, newestFirst: true }))),
  };
  await storage.close();
  for (const [place, [text, councilOf]] of [
    ["real", realCouncil],
    ["unicode", (n) => scriptedCouncil(n, "unicode")],
  ].entries()) {
    const play = async (n) => {
      for (const command of councilOf((place + 1) * 1e7 + n)) mustSucceed(await ledger.send(command));
    };
    cost[`command, ${text} text, 64 callers`] = 1e6 / (councilOf(0).length * (await rate(play, 64)));
  }
  await ledger.close();
  for (const [name, micros] of Object.entries(cost)) report(`${at} library, a ${name}`, micros, "µs");
  costs.set(threads, cost);
}

for (const [name, micros] of Object.entries(costs.get(LARGE)))
  report(`ten times the threads: a ${name}`, micros / costs.get(MEDIUM)[name], "× the cost");

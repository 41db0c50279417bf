// Signing, verify, bundles and backup, on a large ledger and on one a tenth its size.
import { spawnSync } from "node:child_process";
import { closeSync, copyFileSync, existsSync, openSync, rmSync } from "node:fs";
import { join } from "node:path";
import { signLog } from "../../dist/audit/checkpoints/signing.js";
import { openLedger } from "../../dist/index.js";
import { openEngine } from "../../dist/open.js";
import {
  bin,
  elapsed,
  freshFile,
  LARGE,
  mustSucceed,
  percentile,
  realCouncil,
  report,
  SECONDS,
  scratch,
  sharedLedger,
  threadIdOf,
} from "../support.mjs";

const SMALL = Math.ceil(LARGE / 10);
const label = (threads) => `${threads.toLocaleString("en")} threads`;
const PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS/1024))';

/** Runs a verb from start to exit. */
function council(args, stdout = "pipe") {
  const start = performance.now();
  const ran = spawnSync(process.execPath, ["--import", PEAK, bin, ...args], {
    stdio: ["ignore", stdout, "pipe"],
    encoding: "utf8",
  });
  if (ran.status !== 0) throw new Error(`council ${args.join(" ")} failed: ${ran.stdout}${ran.stderr}`);
  const megabytes = Number(ran.stderr.trim().split("\n").at(-1));
  return { seconds: (performance.now() - start) / 1000, megabytes, json: ran.stdout && JSON.parse(ran.stdout) };
}

/**
 * Signing runs on the writer's own thread, so its cost is the time that it takes there. Here writing and signing take
 * turns, each timed apart, and the checkpoints come more often than a writer's own.
 */
async function signingCost(callers) {
  const engine = await openEngine(freshFile(), "create", {});
  const sender = { via: "library", role: "principal" };
  let [next, writing, signing] = [0, 0, 0];
  const write = async (until) => {
    while (performance.now() < until)
      for (const command of realCouncil(next++)) mustSucceed(await engine.send(command, sender));
  };
  await engine.upkeep.without(async () => {
    for (let round = -1; round < 3; round++) {
      const until = performance.now() + SECONDS * 500;
      const wrote = await elapsed(() => Promise.all(Array.from({ length: callers }, () => write(until))));
      const signed = await elapsed(() => signLog(engine));
      if (round >= 0) [writing, signing] = [writing + wrote, signing + signed];
    }
  });
  await engine.close();
  report(`signing, as a share of writing, ${callers} in flight`, (100 * signing) / writing, "%");
}
await signingCost(1);
await signingCost(256);

function verified(title, store) {
  const { seconds, megabytes, json } = council(["verify", "--json", "--store", store]);
  report(title, json.events / seconds, "events/s");
  report("  peak memory", megabytes, "MB");
  return json.events;
}

const [small, large] = [await sharedLedger(SMALL), await sharedLedger(LARGE)];
const withViews = (store) => (existsSync(`${store}-views`) ? "with" : "no");

// On a copy, which has no projections yet and may be changed.
const copy = freshFile();
for (const end of ["", "-key", "-tree"]) copyFileSync(small + end, copy + end);
const events = verified(`verify, ${label(SMALL)}, no projections`, copy);
verified(`verify, ${label(LARGE)}, ${withViews(large)} projections`, large);

const out = join(scratch, "bundle.json");
const median = (run) => percentile([0, 1, 2, 3, 4].map(run), 0.5);
const bundling = median((n) => council(["bundle", threadIdOf(n), "--out", out, "--json", "--store", large]).seconds);
report(`council bundle, ${label(LARGE)}`, bundling * 1000, "ms");
const { key } = council(["checkpoint", "--json", "--store", large]).json;
const checking = median(() => council(["verify", "--bundle", out, "--key", key, "--json"]).seconds);
report("council verify --bundle", checking * 1000, "ms");

const [backup, restored] = [freshFile(), freshFile()];
const file = openSync(backup, "w");
report(`log, ${label(SMALL)}`, events / council(["log", "--store", copy], file).seconds, "events/s");
closeSync(file);
const restoring = council(["restore", backup, "--json", "--store", restored]);
report(`restore, ${label(SMALL)}`, events / restoring.seconds, "events/s");
report("  peak memory", restoring.megabytes, "MB");
rmSync(backup);

council(["rebuild", "--json", "--store", copy]);
verified(`verify, ${label(SMALL)}, with projections`, copy);

const ledger = await openLedger({ store: copy });
const closing = [];
for (let n = 0; n < 21; n++) {
  mustSucceed(await ledger.send(realCouncil(LARGE + n)[0]));
  closing.push(await elapsed(() => ledger.checkpoint()));
}
await ledger.close();
report(`signing one new event, ${label(SMALL)}`, percentile(closing, 0.5), "ms");

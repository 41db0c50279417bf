// Erasing one thread and checking one thread, on a large ledger and on one a tenth its size, with projections.
import { copyFileSync, existsSync, rmSync } from "node:fs";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { auditMethods } from "../../dist/audit/library.js";
import { verifyThread } from "../../dist/audit/verify/verify-thread.js";
import { updateProjections } from "../../dist/handlers/projections.js";
import { openEngine } from "../../dist/open.js";
import { elapsed, freshFile, LARGE, percentile, report, sharedLedger, threadIdOf } from "../support.mjs";

const ROUNDS = 40;
const ENDINGS = ["", "-key", "-tree", "-views"];

for (const threads of [Math.ceil(LARGE / 10), LARGE]) {
  const [source, store] = [await sharedLedger(threads), freshFile()];
  for (const end of ENDINGS) if (existsSync(source + end)) copyFileSync(source + end, store + end);
  const engine = await openEngine(store, "existing", {});
  await updateProjections(engine);
  const { erase } = auditMethods(engine);
  const spread = (round) => threadIdOf(Math.floor((round * threads) / (ROUNDS + 1)));
  // The first of each loads its code, and waits for the copy to reach the disk.
  await verifyThread(engine, spread(ROUNDS));
  await erase(spread(ROUNDS), { reason: "other" });

  const [checks, erasures, stall] = [[], [], monitorEventLoopDelay({ resolution: 1 })];
  for (let round = 0; round < ROUNDS; round++) checks.push(await elapsed(() => verifyThread(engine, spread(round))));
  stall.enable();
  for (let round = 0; round < ROUNDS; round++)
    erasures.push(await elapsed(() => erase(spread(round), { reason: "other" })));
  stall.disable();
  const at = `${threads.toLocaleString("en")} threads:`;
  report(`${at} erasing one, median`, percentile(erasures, 0.5), "ms");
  report("  slowest", Math.max(...erasures), "ms");
  report("  longest stall of the event loop", stall.max / 1e6, "ms");
  report(`${at} checking one, median`, percentile(checks, 0.5), "ms");
  await engine.close();
  for (const end of ENDINGS) rmSync(store + end);
}

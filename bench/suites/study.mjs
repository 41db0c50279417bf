// Times `council study` and `calibrate` as a researcher runs it: a new process each time, with no cache to warm.
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { bin, elapsed, LARGE, recordedCouncils, report, scratch, sharedLedger } from "../support.mjs";

// The peak of the whole process, worker threads included.
const TELL_PEAK = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

async function time(name, threads, verb, ...flags) {
  const args = ["--import", TELL_PEAK, bin, verb, "--store", await sharedLedger(threads), "--json", ...flags];
  let run;
  const milliseconds = await elapsed(() => {
    run = spawnSync(process.execPath, args, { encoding: "utf8", maxBuffer: 2 ** 28 });
  });
  if (run.status !== 0) throw new Error(`${verb} failed: ${run.stdout}${run.stderr}`);
  const result = JSON.parse(run.stdout);
  const counted = result.threads ?? Object.values(result.groups).reduce((sum, group) => sum + group.threads, 0);
  if (counted !== threads) throw new Error(`${verb} counted ${counted} of ${threads} threads.`);
  const label = `${name}, ${threads.toLocaleString("en")} threads`;
  report(label, milliseconds / 1000, "s");
  report(`${label}: peak memory`, Number(run.stderr.trim().split("\n").at(-1)) / 1024, "MB");
}

for (const threads of [606, LARGE]) {
  await time("study", threads, "study", "--by", "condition");
  await time("study --report", threads, "study", "--by", "condition", "--report", join(scratch, "report.html"));
  await time("study --policy (early stop)", threads, "study", "--by", "condition", "--policy", '{"earlyStop": true}');
}
await time("study --policy (every turn replayed)", LARGE, "study", "--policy", '{"adoptAt": 0.9}');
if (recordedCouncils()) await time("calibrate", LARGE, "calibrate", "--max-error", "0.2", "--by", "condition");

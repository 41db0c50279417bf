// The runner's own cost: members answer after a fixed delay from a mock provider, so all the rest is overhead.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { startMockProvider } from "../../test/runner/mock-provider.mjs";
import { bin, elapsed, freshFile, percentile, report, root, scratch } from "../support.mjs";

const COUNCILS = 200;
const LIMIT = 64;
const ROWS = Number(process.env.BENCH_QUESTIONS ?? 500);

let delay = 1000;
const mock = await startMockProvider(() => delay && sleep(delay));
const env = { ...process.env, MOCK_KEY: "not-a-real-key", COUNCIL_HARD_STOP: join(scratch, "HARD_STOP") };
const node = (...args) => promisify(execFile)(process.execPath, args, { cwd: scratch, env, maxBuffer: 2 ** 28 });

const onMock = (provider) => ({ provider, baseURL: mock.url, model: provider, apiKeyEnv: "MOCK_KEY" });
const configOf = (definitions, more) => ({
  models: Object.fromEntries(definitions.map((definition, seat) => [`m${seat}`, definition])),
  members: ["m0", "m1", "m2"],
  ...more,
});
const local = Array(3).fill(onMock("openai-compatible"));

function council(config, ...args) {
  writeFileSync(join(scratch, "council.config.json"), JSON.stringify(config));
  return node(bin, "run", ...args, "--json", "--store", freshFile());
}

for (const [name, definitions] of [
  ["one provider", local],
  ["three providers", ["anthropic", "openai", "google"].map(onMock)],
]) {
  const times = [];
  for (let run = 0; run < 3; run++) {
    mock.calls = [];
    times.push(await elapsed(() => council(configOf(definitions), "Shard?", "--options", "now,later")));
    assert.equal(mock.calls.length, 6);
  }
  report(`council run, 3 members of 1 s, 2 rounds, ${name}: start to exit`, percentile(times, 0.5), "ms");
}

// In a process of its own, so that the memory is the runner's and not the mock's.
const manyAtOnce = `
  const { openLedger } = await import(${JSON.stringify(pathToFileURL(join(root, "dist/index.js")))});
  const ledger = await openLedger(JSON.parse(process.argv[1]));
  const context = "Some background that every member reads. ".repeat(250);
  const results = await Promise.all(
    Array.from({ length: ${COUNCILS} }, (_, n) => ledger.run({ question: "Case " + n, context, options: ["yes", "no"] })),
  );
  await ledger.close();
  const cleared = results.filter(({ record }) => record.clearance === "go").length;
  console.log(JSON.stringify({ cleared, megabytes: process.resourceUsage().maxRSS / 1024 }));`;

delay = 250;
Object.assign(mock, { calls: [], mostActive: 0 });
const options = JSON.stringify(configOf(local, { concurrency: LIMIT, store: freshFile() }));
const { cleared, megabytes } = JSON.parse((await node("--input-type=module", "-e", manyAtOnce, options)).stdout);
assert.deepEqual([cleared, mock.calls.length, mock.mostActive <= LIMIT], [COUNCILS, COUNCILS * 6, true]);
report(`${COUNCILS} councils at once, limit ${LIMIT}: most calls under way`, mock.mostActive, "calls");
report(`${COUNCILS} councils at once, 10 KB of context each: peak memory`, megabytes, "MB");

delay = 0;
const table = ["question,options,truth", ...Array.from({ length: ROWS }, (_, n) => `Case ${n}?,yes|no,yes`)];
writeFileSync(join(scratch, "questions.csv"), table.join("\n"));
const batch = await elapsed(() => council(configOf(local, { concurrency: LIMIT }), "--batch", "questions.csv"));
report(`council run --batch, ${ROWS} questions, members that answer at once`, (ROWS * 6) / (batch / 1000), "calls/s");

mock.close();

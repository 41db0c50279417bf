// Ours beside Emmett, LangGraph and raw SQLite: the same councils, in interleaved rounds, each in a process of its own.
import { execFileSync, execSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { percentile, report, root } from "../support.mjs";

const folder = join(root, "bench/peers");
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const OURS = "council-ledger";

if (!existsSync(join(folder, "node_modules/sqlite3/build"))) {
  console.error("Installing the peers, which may take a few minutes…");
  execSync("npm ci --ignore-scripts && npm rebuild sqlite3", { cwd: folder, stdio: ["ignore", 2, 2] });
}

const comparisons = [
  [
    "commands with deferred work, 64",
    "commands, 64 callers, with checkpoint, projections and search index",
    ["emmett"],
    "commands, 64",
  ],
  ["commands with actions, 64", "the same, where every council gates an action", ["emmett"], "commands, 64"],
  ["commands, 64", "commands alone, 64 callers", ["emmett", "sqlite"]],
  ["commands, 1", "commands, 1 caller", ["emmett", "sqlite"]],
  ["councils, 64", "whole councils, 64 at once", ["langgraph"]],
  ["councils, 1", "whole councils, one at a time", ["langgraph"]],
  ["records", "one thread's record, not cached", ["emmett"]],
  ["fold", "folding every thread's structure, events", ["emmett"]],
  ["size", "a council on disk, projections and search index included", ["langgraph", "emmett"]],
];

for (const text of process.env.BENCH_TEXT ? [process.env.BENCH_TEXT] : ["plain", "unicode"]) {
  const figures = new Map();
  for (let round = 0; round < ROUNDS; round++) {
    for (const subject of [OURS, "emmett", "langgraph", "sqlite"]) {
      const output = execFileSync(process.execPath, [join(folder, `${subject}.mjs`)], {
        encoding: "utf8",
        env: { ...process.env, BENCH_TEXT: text },
      });
      for (const { name, value, unit } of output
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line))) {
        const key = `${subject} ${name}`;
        figures.set(key, { unit, values: [...(figures.get(key)?.values ?? []), value] });
      }
    }
  }
  const median = (key) => percentile(figures.get(key).values, 0.5);
  for (const [name, title, peers, theirs = name] of comparisons) {
    const { unit } = figures.get(`${OURS} ${name}`);
    report(`${text} text: ${title}`, median(`${OURS} ${name}`), unit);
    for (const peer of peers) {
      const figure = median(`${peer} ${theirs}`);
      report(`  against ${peer}'s ${figure.toLocaleString("en")} ${unit}`, median(`${OURS} ${name}`) / figure, "×");
    }
  }
}

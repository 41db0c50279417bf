// usage: npm run bench [-- SUITE…]. Runs each suite in a process of its own, and prints its figures.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { root, scratch } from "./support.mjs";

const folder = join(root, "bench/suites");
const known = readdirSync(folder).map((file) => file.replace(/\.mjs$/, ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!chosen.every((suite) => known.includes(suite))) {
  console.error(`The suites are: ${known.join(", ")}.`);
  process.exit(2);
}

process.stdout.on("error", () => process.exit());
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const suite of chosen) {
  console.log(`\n${suite}`);
  const env = { BENCH_LEDGERS: scratch, ...process.env };
  const child = spawn(process.execPath, [join(folder, `${suite}.mjs`)], { env, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "close");
  for await (const line of createInterface(child.stdout)) {
    const { name, value, unit } = JSON.parse(line);
    console.log(`  ${name.padEnd(72)} ${value.toLocaleString("en").padStart(10)} ${unit}`);
  }
  if ((await ended)[0] !== 0) process.exitCode = 1;
}

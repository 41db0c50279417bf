import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";

export const root = fileURLToPath(new URL("../../", import.meta.url));

/** The unit tests keep their files in memory where they can: none cuts the power, so a sync only slows them. */
const SCRATCH = process.env.COUNCIL_TEST_IN_MEMORY && existsSync("/dev/shm") ? "/dev/shm" : tmpdir();

/** A folder that is removed when the test ends. */
export function scratch() {
  const dir = mkdtempSync(join(SCRATCH, "council-test-"));
  // A process that is ending may still add a file.
  onTestFinished(() => vi.waitFor(() => rmSync(dir, { recursive: true, force: true }), 10_000));
  return dir;
}

export const parseLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
export const toLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");
export const readLines = (path) => parseLines(readFileSync(path, "utf8"));

/** A file of outside data, which is kept beside the project. Where it is absent, the test is skipped and says so. */
export function outsideFile(context, name) {
  const path = join(root, "../shared", name);
  context.skip(!existsSync(path), `needs ../shared/${name}`);
  return path;
}

export const forecastFiles = (context) =>
  ["diverse_full", "diverse_info", "homo_full"].map((name) => outsideFile(context, `data/forecasts-${name}.jsonl`));

import { spawn } from "node:child_process";
import { join } from "node:path";
import { Readable } from "node:stream";
import { onTestFinished, vi } from "vitest";
import { parseLines, root, scratch, toLines } from "./files.js";
import { published } from "./published.js";

export const bin = join(root, "dist/cli/main.js");

/** Resolves to a child's output and exit status once it ends. */
export function finished(child) {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  return new Promise((resolve) => child.on("close", (status, signal) => resolve({ ...output, status, signal })));
}

/** The built command line, in a folder and on a store of the test's own. */
export function testCli(environment = {}) {
  const dir = scratch();
  const store = join(dir, "ledger.db");
  const env = { ...process.env, COUNCIL_STORE: store, COUNCIL_HARD_STOP: join(dir, "HARD_STOP"), ...environment };
  const cli = {
    dir,
    store,
    env,
    /** Starts a verb. If it still runs when the test ends, it is killed. */
    start(args) {
      const child = spawn(process.execPath, [bin, ...args], { cwd: dir, env });
      child.stdin.on("error", () => {});
      onTestFinished(() => void child.kill("SIGKILL"));
      return child;
    },
    run(args, input = "") {
      const child = cli.start(args);
      child.stdin.end(input);
      return finished(child);
    },
    lines: async (...args) => parseLines((await cli.run([...args, "--json"])).stdout),
    json: async (...args) => (await cli.lines(...args))[0],
    send: async (...commands) =>
      parseLines(
        (await cli.run(["send", "--json"], toLines(commands.map((command) => ({ threadId: "t", ...command }))))).stdout,
      ),
    record: async (threadId = "t") => published("record", await cli.json("show", threadId)),
    log: async (...threadId) => (await cli.lines("log", ...threadId)).map((event) => published("event", event)),
  };
  return cli;
}

let lastRun = Promise.resolve();

async function runHere({ dir, env }, args, input) {
  const { runProgram } = await import("../../src/cli/program.js");
  const output = { stdout: "", stderr: "" };
  const capture = (name) =>
    vi.spyOn(process[name], "write").mockImplementation((text, done) => {
      output[name] += text;
      if (typeof done === "function") done();
      return true;
    });
  const stdin = Readable.from(input.length > 0 ? [Buffer.from(input)] : []);
  const spies = [capture("stdout"), capture("stderr"), vi.spyOn(process, "stdin", "get").mockReturnValue(stdin)];
  const before = { env: process.env, dir: process.cwd() };
  process.env = env;
  process.chdir(dir);
  try {
    await runProgram(args);
    return { ...output, status: process.exitCode ?? 0, signal: null };
  } finally {
    process.exitCode = undefined;
    process.env = before.env;
    process.chdir(before.dir);
    for (const spy of spies) spy.mockRestore();
  }
}

/** As `testCli`, but `run` works in this process, one verb at a time, which is many times quicker. `start` still spawns. */
export function quickCli(environment = {}) {
  const cli = testCli(environment);
  cli.run = (args, input = "") => {
    const run = lastRun.then(() => runHere(cli, args, input));
    lastRun = run.then(
      () => {},
      () => {},
    );
    return run;
  };
  return cli;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { leaseState } from "../../src/runner/lease.js";
import { runState } from "../../src/runner/run-state.js";
import { createRunner } from "../../src/runner/runner.js";
import { finished } from "../support/cli.js";
import { scratch } from "../support/files.js";
import { principal, testLedger } from "../support/ledger.js";
import { KEY, never, question, runnerCli, setEnv, testRunner, until } from "./support.js";

const RUN = [
  "run",
  "Shard?",
  "--members",
  "ash,birch,cedar",
  "--options",
  "now,later",
  "--chair",
  "head",
  "--thread",
  "t",
];
const CALLS = ["ash-1", "birch-1", "cedar-1", "ash-1", "birch-1", "cedar-1", "head-1"];

test("killed after any number of stored turns, resume makes exactly the missing calls", async () => {
  // One call at a time, so that the arrival of a call shows that all before it are stored.
  // The files of a frozen process are what a kill would leave, so one process serves for every moment.
  const remains = [];
  function freezeAndCopy() {
    child.kill("SIGSTOP");
    remains.push(scratch());
    cpSync(cli.dir, remains.at(-1), { recursive: true });
    child.kill(remains.length < CALLS.length ? "SIGCONT" : "SIGKILL");
  }
  const { cli, mock, config } = await runnerCli(freezeAndCopy, { concurrency: 1 });
  const child = cli.start(RUN);
  expect([(await finished(child)).signal, remains.length]).toEqual(["SIGKILL", CALLS.length]);

  setEnv({ MOCK_KEY: KEY });
  mock.behave = () => {};
  for (const [stored, folder] of remains.entries()) {
    const ledger = await testLedger({ store: join(folder, "ledger.db") });
    expect(await runState(ledger.engine.store, await ledger.log())).toMatchObject({
      state: "interrupted",
      stopped: { reason: "killed", remedy: "To go on: council resume t" },
    });
    mock.calls = [];
    const { record } = await createRunner(ledger.engine, config).resumeIfFree("t", { sender: principal });
    expect([record.clearance, record.tokensPartial]).toEqual(["go", true]);
    expect(mock.calls.map(({ model }) => model)).toEqual(CALLS.slice(stored));
    const { call } = (await ledger.log())[stored + 1].data;
    expect(call).toMatchObject({ partial: true, attempts: [{ outcome: "lost" }, { outcome: "ok" }] });
  }
});

test("Ctrl-C keeps what was answered, and says how to go on", async () => {
  const { cli, mock } = await runnerCli((call) => call.model === "cedar-1" && call.nth === 1 && never());
  const child = cli.start(RUN);
  const ended = finished(child);
  let told = "";
  child.stderr.on("data", (text) => {
    told += text;
  });
  await until(() => told.split("answered").length === 3 && mock.calls.length === 3);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ status: 1, stdout: "", stderr: expect.stringContaining("council resume t") });
  expect((await cli.run(["show", "t"])).stdout).toContain(
    "The run stopped because it was interrupted. To go on: council resume t",
  );
  expect((await cli.json("resume", "t")).clearance).toBe("go");
  expect(mock.calls).toHaveLength(8);
});

test("two runners at once pay for each call once", async () => {
  let waited = false;
  const { run, resume, mock, ledger, config } = await testRunner(async () => void (await until(() => waited)));
  await run(question, { signal: AbortSignal.abort() });
  const onProgress = ({ kind }) => {
    waited ||= kind === "waiting";
  };
  const other = createRunner(ledger.engine, config);
  const [first, second] = await Promise.all([
    resume({ onProgress }),
    other.resume("t", { sender: principal, onProgress }),
  ]);
  expect(first.record).toEqual(second.record);
  expect([first.record.clearance, mock.calls.length]).toEqual(["go", 6]);
});

test("another host's lease holds until it expires", async () => {
  const { run, resume, ledger } = await testRunner();
  await run(question, { signal: AbortSignal.abort() });
  const { store } = ledger.engine;
  const leaseUntil = (expires, revision) =>
    store.writeRegister(
      "lease-t",
      JSON.stringify({ holder: { host: "far", namespace: "", pid: 2 ** 22 + 1, expires } }),
      revision,
    );
  await leaseUntil(Date.now() + 3_600_000, 0);
  expect(await leaseState(store, "t")).toBe("running");
  const { record } = await resume({ onProgress: ({ kind }) => kind === "waiting" && leaseUntil(Date.now() - 1, 1) });
  expect([record.clearance, await leaseState(store, "t")]).toEqual(["go", "idle"]);
});

function killSwitch() {
  const file = join(scratch(), "HARD_STOP");
  setEnv({ COUNCIL_HARD_STOP: file });
  onTestFinished(() => rmSync(file, { force: true }));
  return { on: () => writeFileSync(file, ""), off: () => rmSync(file) };
}

test("under the kill switch no call starts, and the thread waits", async () => {
  const { run, resume, mock, ledger } = await testRunner();
  const { on, off } = killSwitch();
  await run(question, { signal: AbortSignal.abort() });
  on();
  await expect(run()).rejects.toThrow(/kill switch is on/);
  expect(await resume()).toMatchObject({
    ending: "hard-stop",
    record: { status: "open" },
    next: { hardStop: true, tasks: [] },
  });
  expect(mock.calls).toEqual([]);
  await resume();
  const events = await ledger.log();
  expect(events.slice(1).map(({ data }) => data.reason)).toEqual(["hard-stop"]);
  expect((await runState(ledger.engine.store, events)).stopped.remedy).toMatch(
    /remove .*HARD_STOP, then: council resume t/,
  );
  off();
  expect((await resume()).record.clearance).toBe("go");
});

test("the kill switch aborts calls and skips their thread, while a queued thread waits", async () => {
  const { run, runner, mock, ledger } = await testRunner((call) => (call.nth === 1 ? { text: "Hm." } : never()), {
    concurrency: 3,
  });
  const { on } = killSwitch();
  const running = run();
  await until(() => mock.calls.length === 6);
  let queued = false;
  const onProgress = ({ state }) => {
    queued ||= state === "queued";
  };
  const waiting = runner.run({ data: question }, { sender: principal, onProgress });
  await until(() => queued);
  on();
  expect((await running).record).toMatchObject({
    clearance: "no-go",
    skipped: [{ scope: "council", reason: "hard-stop" }],
    tokensSpent: { input: 3000 },
  });
  expect((await waiting).record.status).toBe("open");
  await until(() => mock.active === 0);
  expect(mock.calls).toHaveLength(6);
  expect((await ledger.log("t")).at(-1).data.calls).toHaveLength(3);
});

test.skipIf(!existsSync("/proc/self/ns/pid"))("a dead process that was never collected holds no lease", async () => {
  const parent = spawn("sh", ["-c", "sleep 0.2 & echo $!; exec sleep 600"]);
  onTestFinished(() => void parent.kill());
  const pid = Number(String((await once(parent.stdout, "data"))[0]));
  const { store } = (await testLedger()).engine;
  const holder = {
    host: hostname(),
    namespace: readlinkSync("/proc/self/ns/pid"),
    pid,
    expires: Date.now() + 3_600_000,
  };
  await store.writeRegister("lease-t", JSON.stringify({ holder }), 0);
  await expect.poll(() => leaseState(store, "t"), { timeout: 60_000 }).toBe("interrupted");
});

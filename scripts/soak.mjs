// usage: node scripts/soak.mjs [SECONDS] [DIR]
// Writers, readers, erasures and checkpoints share one ledger, while processes are killed at random. If DIR is on a
// file system of at most 4 GB, such as a tmpfs made for the purpose, that is also filled up for a while.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("../", import.meta.url));
const seconds = Number(process.argv[2] ?? 600);
const dir = mkdtempSync(join(process.argv[3] ?? tmpdir(), "soak-"));
const env = { ...process.env, COUNCIL_STORE: join(dir, "ledger.db") };
const deadline = Date.now() + seconds * 1000;

const pick = (items) => items[Math.floor(Math.random() * items.length)];
const parseLines = (text) =>
  text
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
const tally = new Map();
const count = (what) => tally.set(what, (tally.get(what) ?? 0) + 1);

const running = new Set();
const failures = [];
let fullUntil = 0;

/** Runs a verb. It may be killed, and may fail while the disk is full; any other failure is a finding. */
async function council(args, input = "", excused = /$^/) {
  const started = Date.now();
  const child = spawn(process.execPath, [join(root, "dist/cli/main.js"), ...args, "--json"], { env, cwd: root });
  running.add(child);
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => Object.assign(output, { [name]: output[name] + text }));
  child.stdin.on("error", () => {}).end(input);
  const status = await new Promise((resolve) => child.on("close", resolve));
  running.delete(child);
  const diskWasFull = started < fullUntil && /STORE_UNAVAILABLE|ERASURE_PENDING|ENOSPC/.test(output.stdout);
  count(
    status === null
      ? "killed"
      : status === 0
        ? args[0]
        : diskWasFull
          ? "refused on a full disk"
          : `${args[0]}, exit ${status}`,
  );
  if ((status && !diskWasFull && !excused.test(output.stdout)) || /^\s+at /m.test(output.stderr)) {
    failures.push(`${args.join(" ")}: ${output.stdout.slice(-400)} ${output.stderr.slice(-400)}`);
  }
  return { ...output, ok: status === 0 };
}

const scripts = readdirSync(join(root, "examples"))
  .filter((name) => name.endsWith(".jsonl"))
  .map((name) => parseLines(readFileSync(join(root, "examples", name), "utf8")));
/** A word that only this thread holds, and that is no identifier. */
const secretOf = (threadId) => `zq${threadId.slice(1)}qz`;
const acknowledged = new Map();
const closed = [];
const erased = [];
const checkpoints = [];
let threads = 0;

async function write() {
  const ids = Array.from({ length: 10 }, () => `t${threads++}`);
  const commands = ids.flatMap((threadId) =>
    pick(scripts).map((command, place) => {
      const data =
        place === 0
          ? { ...command.data, context: `The word is ${secretOf(threadId)}.` }
          : { ...command.data, aside: secretOf(threadId) };
      // An action of its own, since one that another council has been asked about escalates.
      if (data.action) data.action = { tool: "deploy", args: { threadId } };
      return `${JSON.stringify({ ...command, threadId, data })}\n`;
    }),
  );
  // As a planner does, it sends the same commands until they are all acknowledged.
  for (let done = false; !done && failures.length === 0;) {
    const { stdout, ok } = await council(["send"], commands.join(""));
    for (const { threadId, id, events } of parseLines(stdout).filter((reply) => reply.ok)) {
      const key = `${threadId} ${id}`;
      assert.equal(acknowledged.get(key) ?? events[0].hash, events[0].hash, `${key} was acknowledged as two events`);
      acknowledged.set(key, events[0].hash);
    }
    done = ok;
  }
  closed.push(...ids);
}

async function erase() {
  const [threadId] = closed.splice(Math.floor(Math.random() * closed.length), 1);
  if ((await council(["erase", threadId, "--reason", "privacy", "--yes"], "", /ERASURE_PENDING/)).ok)
    erased.push(threadId);
  await pause(2000);
}

async function read() {
  const threadId = pick(closed);
  const verbs = [
    ["show", threadId],
    ["log", threadId],
    ["bundle", threadId, "--out", join(dir, "..", `${threadId}.bundle`)],
    ["list", "--search", secretOf(threadId)],
    ["sql", "SELECT count(*) FROM turns"],
    ["study"],
    ["rebuild"],
    ["replay"],
    ["verify"],
  ];
  const args = pick(verbs);
  // An erasure that a kill cut short is rightly reported, so long as nothing else is.
  await council(args, "", /^(?![\s\S]*"code":"(?!ERASURE_PENDING))[\s\S]*ERASURE_PENDING/);
  if (args[0] === "bundle") rmSync(args.at(-1), { force: true });
}

async function checkpoint() {
  const { stdout, ok } = await council(["checkpoint"]);
  if (ok) checkpoints.push(JSON.parse(stdout));
  await pause(3000);
}

async function kill() {
  await pause(Math.random() * 2000);
  pick([...running])?.kill("SIGKILL");
}

async function fillTheDisk() {
  const { blocks, bsize } = statfsSync(dir);
  if (blocks * bsize > 2 ** 32) return console.log("The disk is too large to fill, so that part is left out.");
  await pause(seconds * 400);
  fullUntil = Number.POSITIVE_INFINITY;
  const ballast = join(dir, "ballast");
  for (const end = Date.now() + seconds * 100; Date.now() < end; await pause(200)) {
    try {
      for (const block = Buffer.alloc(1 << 20); ;) appendFileSync(ballast, block);
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  }
  rmSync(ballast);
  fullUntil = Date.now();
}

async function repeat(work) {
  while (Date.now() < deadline && failures.length === 0) await work();
}

await write();
await Promise.all([...[write, write, erase, read, read, checkpoint, kill].map(repeat), fillTheDisk()]);
assert.deepEqual(failures, [], `The ledger is kept in ${dir}.`);

// The next writer finishes any erasure that was cut short.
await write();
const events = parseLines((await council(["log"])).stdout).filter(
  ({ actor, commandId }) => actor !== "engine" && commandId,
);
assert.equal(events.length, acknowledged.size, "every command is stored once");
for (const { threadId, commandId, hash } of events) assert.equal(acknowledged.get(`${threadId} ${commandId}`), hash);

const words = new Set(
  readdirSync(dir).flatMap((name) => readFileSync(join(dir, name), "latin1").match(/zq\d+qz/g) ?? []),
);
assert.ok(words.has(secretOf(closed[0])), "the search finds words that are there");
assert.deepEqual(
  erased.filter((threadId) => words.has(secretOf(threadId))),
  [],
  "no erased word is left",
);

for (const { note, key } of [checkpoints[0], pick(checkpoints), checkpoints.at(-1)]) {
  writeFileSync(join(dir, "checkpoint"), note);
  await council(["verify", "--checkpoint", join(dir, "checkpoint"), "--key", key]);
}
await council(["replay"]);
assert.deepEqual(failures, [], `The ledger is kept in ${dir}.`);
rmSync(dir, { recursive: true });
console.log(
  `Clean after ${seconds} s: ${acknowledged.size} commands in ${threads} threads, ${erased.length} erased.`,
  Object.fromEntries(tally),
);

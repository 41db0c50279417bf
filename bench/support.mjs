// What every suite shares: reporting, timing, scratch files and the councils that are sent.
import { createHash } from "node:crypto";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../", import.meta.url));
export const bin = join(root, "dist/cli/main.js");

/** The length of one timed measurement. */
export const SECONDS = Number(process.env.BENCH_SECONDS ?? 2);
/** How many threads a large ledger has. */
export const LARGE = Number(process.env.BENCH_THREADS ?? 100_000);

/** One figure. `run.mjs` gathers these lines into its table. */
export const report = (name, value, unit) =>
  console.log(JSON.stringify({ name, value: Number(value.toPrecision(4)), unit }));

// Not the system's temporary folder, which is often in memory, where a sync costs nothing.
export const scratch = resolve(mkdtempSync(join(process.env.BENCH_DIR ?? root, ".bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
let files = 0;
export const freshFile = () => join(scratch, `${files++}.db`);

/** Calls a second of `work(n)` from `callers` loops side by side, after a warm-up. No `n` is used twice. */
export async function rate(work, callers = 1) {
  let calls = 0;
  const timed = async (seconds) => {
    const [before, start] = [calls, performance.now()];
    const caller = async () => {
      while (performance.now() - start < seconds * 1000) await work(calls++);
    };
    await Promise.all(Array.from({ length: callers }, caller));
    return (calls - before) / ((performance.now() - start) / 1000);
  };
  await timed(SECONDS / 2);
  return timed(SECONDS);
}

/** Milliseconds that `work` took. */
export async function elapsed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export const percentile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];

/** Unordered, as UUIDs are: the hard case for an index. */
export const threadIdOf = (n) => `council-${createHash("sha256").update(String(n)).digest("hex").slice(0, 32)}`;

let recorded;

/** The recorded forecasting councils, each a list of commands, or nothing where that outside data is absent. */
export function recordedCouncils() {
  const paths = ["diverse_full", "diverse_info", "homo_full"].map((name) =>
    join(root, `../shared/data/forecasts-${name}.jsonl`),
  );
  if (recorded || !paths.every(existsSync)) return recorded;
  recorded = [];
  for (const line of paths.flatMap((path) => readFileSync(path, "utf8").trim().split("\n"))) {
    const command = JSON.parse(line);
    if (command.type === "convene") recorded.push([]);
    recorded.at(-1).push(command);
  }
  return recorded;
}

const vocabularies = {
  plain: 'we weigh "cost" against delay, since load and risk rarely agree on which option is safer.\n'.split(" "),
  unicode: "成本 延迟 ризик нагрузка κόστος — “quoted” naïve 🙂 option load risk".split(" "),
};

function prose(words, seed, length) {
  let text = "";
  for (let state = seed + 1; text.length < length; text += `${words[state % words.length]} `)
    state = (state * 48271) % 2147483647;
  // Through JSON, so that it is one flat string, as text from a socket or a file is.
  return JSON.parse(JSON.stringify(text.slice(0, length).toWellFormed()));
}

const pools = {};

/** A scripted council of 8 commands, each with 1,500 characters of `plain` or `unicode` text. */
export function scriptedCouncil(n, kind = "plain") {
  pools[kind] ??= Array.from({ length: 1021 }, (_, seed) => prose(vocabularies[kind], seed, 500));
  let used = n * 24;
  const text = () => pools[kind][used++ % 1021];
  const threadId = threadIdOf(n);
  const members = ["member-0", "member-1", "member-2"];
  const answer = (seat) => (seat === 2 && n % 4 === 0 ? "no" : "yes");
  const command = (id, type, actor, data) => ({ id, type, threadId, actor, data });
  return [
    command("convene", "convene", "chair", {
      question: text(),
      context: text(),
      metadata: text(),
      options: ["yes", "no"],
      modelBindings: members,
    }),
    ...members.map((member, seat) =>
      command(`propose-${seat}`, "propose", member, {
        answer: answer(seat),
        confidence: 0.9,
        rationale: text(),
        assumptions: [text()],
        risks: [text()],
      }),
    ),
    ...members.map((member, seat) =>
      command(`critique-${seat}`, "critique", member, {
        revisedAnswer: answer(seat),
        changedMind: false,
        rationale: text(),
        critiques: [text(), text()],
      }),
    ),
    command("synthesize", "synthesize", "chair", {
      majorityRationale: text(),
      minorityReport: { summary: text(), strongestPoint: text() },
    }),
  ];
}

/** Council `n` with real text, under an id of its own. It is a scripted one where the recorded councils are absent. */
export function realCouncil(n) {
  const councils = recordedCouncils();
  const threadId = threadIdOf(n);
  if (!councils) return scriptedCouncil(n);
  const [convene, ...rest] = councils[n % councils.length].map((command) => ({ ...command, threadId }));
  // Each copy is an item of its own, or a study would count all copies as one.
  const tags = { ...convene.data.tags, item: `item-${n}` };
  return [{ ...convene, data: { ...convene.data, tags } }, ...rest];
}

export function mustSucceed(reply) {
  if (!reply.ok) throw new Error(`${reply.error.code}: ${reply.error.message}`);
}

/** Fills a ledger with the councils numbered from `first` up to `end`. */
export async function fillLedger(store, end, first = 0, councilOf = realCouncil) {
  const { openLedger } = await import("../dist/index.js");
  const ledger = await openLedger({ store });
  for (let from = first; from < end; from += 200) {
    const commands = Array.from({ length: Math.min(200, end - from) }, (_, n) => councilOf(from + n)).flat();
    (await Promise.all(commands.map((command) => ledger.send(command)))).forEach(mustSucceed);
  }
  await ledger.close();
}

/**
 * The path of a ledger of `threads` real councils, which the suites of one run share. Treat it as read-only.
 * `BENCH_LEDGERS` names the folder in which they are kept.
 */
export async function sharedLedger(threads = LARGE) {
  const store = join(process.env.BENCH_LEDGERS ?? scratch, `ledger-${threads}.db`);
  if (!existsSync(store)) await fillLedger(store, threads);
  return store;
}

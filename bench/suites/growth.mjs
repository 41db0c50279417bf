// The heaviest requests that the limits allow, at a size and at ten times that size. Each goes through a real server
// while another connection asks /healthz without a pause. A request that a limit refuses is reported as refused.
import { setTimeout as sleep } from "node:timers/promises";
import { authorized, serving } from "../clients/http.mjs";
import { elapsed, freshFile, report } from "../support.mjs";

const KB = 1000;
const filled = (unit, length) => unit.repeat(Math.ceil(length / unit.length)).slice(0, length);
const roster = (count) => Array.from({ length: count }, (_, seat) => `member-${seat}`);
const command = (type, data, actor) => ({ type, threadId: "t", actor, data });
const convene = (members, more) => command("convene", { question: "Which?", modelBindings: roster(members), ...more });
const propose = (actor, answer, rationale) => command("propose", { answer, rationale, confidence: 0.9 }, actor);
const resolves = (count, data) => Array.from({ length: count }, () => command("resolve", data));
const abandon = command("skip", { scope: "council", reason: "other" });

/** A free-text council of 16 members and 10 rounds that never agrees. `turn` gives a member's answer and rationale. */
function* longCouncil(turn) {
  const minorityReport = { raisedBy: ["member-1"], summary: "They differ.", strongestPoint: "All of it." };
  yield convene(16, { maxRounds: 10, signOff: false });
  for (const actor of roster(16)) yield propose(actor, ...turn(actor, 1));
  for (let round = 2; round <= 10; round++) {
    for (const actor of roster(16)) {
      const [revisedAnswer, rationale] = turn(actor, round);
      yield command("critique", { revisedAnswer, rationale, changedMind: true }, actor);
      if (actor !== "member-15" || round === 10) continue;
      yield command("synthesize", { final: false, convergence: "split", majorityRationale: "Go on.", minorityReport });
    }
  }
  yield command("synthesize", { convergence: "split", majorityRationale: "None.", minorityReport });
}

const longTurns = (size) => longCouncil((actor) => [actor, filled(`${actor} weighs cost against delay. `, size)]);
const longProposals = (size) => [
  convene(16),
  ...roster(16).map((actor) => propose(actor, actor, filled("We weigh cost against delay. ", size))),
];
const reads = ["", "/events", "/view", "/verify", "/bundle", "/events/20/task"].map((rest) => `/v1/threads/t${rest}`);

/** `given` is sent one command at a time. Each of `requests` is a path to get, or a body to post. */
const cases = [
  {
    name: "tasks, with near-names in the text",
    sizes: [50 * KB, 500 * KB],
    given: (size) => [
      convene(2, { context: filled("metadata ", size) }),
      ...roster(2).map((actor) => propose(actor, actor, filled("as meta ", size))),
    ],
    requests: () => ["/v1/threads/t/tasks"],
  },
  {
    name: "1,000 resolves on 16 × 10 long answers",
    sizes: [5 * KB, 50 * KB],
    given: (size) => longCouncil((actor, round) => [filled(`${actor} in round ${round} `, size), "So."]),
    requests: () => [resolves(1000, { answer: "Something else." })],
  },
  {
    name: "resolves on one thread, then the list",
    sizes: [400, 4000],
    given: () => [convene(2), abandon],
    requests: (count) => [...Array(4).fill(resolves(count / 4, { correct: true })), "/v1/threads"],
  },
  {
    name: "16 × 10 long turns, sent and listed",
    sizes: [50 * KB, 500 * KB],
    given: () => [],
    requests: (size) => [...longTurns(size), "/v1/threads"],
  },
  { name: "16 × 10 long turns, read in 6 ways", sizes: [50 * KB, 500 * KB], given: longTurns, requests: () => reads },
  {
    name: "all tasks after 16 proposals",
    sizes: [52 * KB, 520 * KB],
    given: longProposals,
    requests: () => ["/v1/threads/t/tasks"],
  },
  {
    name: "one task after 16 proposals",
    sizes: [52 * KB, 520 * KB],
    given: longProposals,
    requests: () => ["/v1/threads/t/tasks?actor=member-0"],
  },
  {
    name: "an array of briefs with many tiny values",
    sizes: [800 * KB, 8000 * KB],
    given: () => [],
    requests: (size) => [
      Array.from({ length: 20 }, (_, n) => ({
        ...convene(2, { metadata: Array(Math.floor(size / 160)).fill({ a: 1 }) }),
        threadId: `t${n}`,
      })),
    ],
  },
];

/** Bodies are encoded beforehand and answers are not parsed, so that this process never holds up its own probe. */
const encoded = (request) =>
  typeof request === "string"
    ? [request]
    : ["/v1/commands", { method: "POST", body: Buffer.from(JSON.stringify(request)) }];

/** Resolves to whether a limit refused any of it. Any other failure ends the benchmark. */
async function send(url, [path, init]) {
  const response = await fetch(new URL(path, url), { ...init, headers: authorized });
  if (response.ok && !init) {
    for await (const _ of response.body);
    return false;
  }
  const problem = [await response.json()].flat().find(({ ok }) => !ok)?.error;
  if (problem && problem.code !== "TOO_LARGE") throw new Error(`${path}: ${problem.code}: ${problem.message}`);
  return problem !== undefined;
}

async function sendUntilRefused(url, requests) {
  for (const request of requests) if (await send(url, request)) return true;
  return false;
}

async function probed(url, work) {
  let [done, slowest] = [false, 0];
  const probe = () => elapsed(async () => (await fetch(new URL("/healthz", url))).arrayBuffer());
  await probe();
  const probing = (async () => {
    for (; !done; await sleep(2)) slowest = Math.max(slowest, await probe());
  })();
  const took = await elapsed(work).finally(() => (done = true));
  await probing;
  return { took, slowest };
}

for (const { name, sizes, given, requests } of cases.filter(({ name }) =>
  name.includes(process.env.BENCH_CASE ?? ""),
)) {
  for (const size of sizes) {
    await serving(freshFile(), async (url) => {
      const capped = await sendUntilRefused(url, [...given(size)].map(encoded));
      const prepared = requests(size).map(encoded);
      let refused;
      const { took, slowest } = await probed(url, async () => (refused = await sendUntilRefused(url, prepared)));
      const label = `${name}, ${size > 4000 ? `${size / KB} KB` : size}`;
      report(`${label}${refused ? ", refused" : capped ? ", at the limit" : ""}`, took, "ms");
      report("  slowest /healthz meanwhile", slowest, "ms");
    });
  }
}

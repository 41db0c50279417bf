// PostgreSQL with its default settings, on this machine: ours beside the peers, and a ruling's way between two servers.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openLedger } from "../../dist/index.js";
import { startPostgres } from "../../infra/postgres/server.mjs";
import { bin, mustSucceed, percentile, rate, report, root, scratch, scriptedCouncil } from "../support.mjs";

/** Only plain text is as many bytes in the peers' script. Its unicode is nearly all ASCII, and ours is far longer. */
const TEXT = process.env.BENCH_TEXT ?? "plain";
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 2);
const RULINGS = 200;
const TOKEN = "a-token-for-the-benchmark";

const postgres = await startPostgres();
const newUrl = async () => postgres.url(await postgres.createDatabase());

/** The peers' script is outside the project. It runs from a copy, beside the versions that it names. */
function installPeers() {
  const [source, folder] = [join(root, "../shared/peers-bench"), join(scratch, "peers")];
  if (!existsSync(source)) return void console.error("Skipped the peers: ../shared/peers-bench is absent.");
  mkdirSync(folder);
  for (const file of ["postgres.mjs", "common.mjs"]) cpSync(join(source, file), join(folder, file));
  const packages = Object.entries(JSON.parse(readFileSync(join(source, "package.json"))).dependencies)
    .filter(([name]) => /dbos|emmett$|postgresql|^pg$/.test(name))
    .map((entry) => entry.join("@"));
  execFileSync("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--silent", ...packages]);
  return folder;
}

/** The peers' councils have no action. Ours has the same text as more context, or else an action of its own. */
function councilOf(n, withAction = false) {
  const [convene, ...turns] = scriptedCouncil(n, TEXT);
  const { action = "", ...brief } = convene.data;
  const data = withAction ? { ...brief, action: `${n} ${action}` } : { ...brief, context: brief.context + action };
  return [{ ...convene, data }, ...turns];
}

async function commandRate(callers, withAction = false) {
  const ledger = await openLedger({ store: await newUrl() });
  const council = async (n) => {
    for (const command of councilOf(n, withAction)) mustSucceed(await ledger.send(command));
  };
  const perSecond = scriptedCouncil(0).length * (await rate(council, callers));
  await ledger.close();
  return perSecond;
}

async function besideThePeers() {
  const cwd = installPeers();
  const figures = {};
  const note = (key, value) => Object.assign(figures, { [key]: [...(figures[key] ?? []), value] });
  for (let round = 0; round < ROUNDS; round++) {
    for (const callers of [1, 64]) note(`ours ${callers}`, await commandRate(callers));
    if (!cwd) continue;
    const env = { ...process.env, BENCH_TEXT: TEXT, BENCH_POSTGRES: postgres.url() };
    for (const line of String(execFileSync(process.execPath, ["--no-deprecation", "postgres.mjs"], { cwd, env }))
      .trim()
      .split("\n")) {
      const { subject, name, value } = JSON.parse(line);
      note(`${subject.split(" ")[0]} ${/\d+/.exec(name)}`, value);
    }
  }
  const mean = (key) => figures[key].reduce((a, b) => a + b) / ROUNDS;
  for (const callers of [64, 1]) {
    const ours = mean(`ours ${callers}`);
    report(`commands, ${callers} at once, ${TEXT} text`, ours, "/s");
    for (const peer of cwd ? ["emmett", "dbos", "floor"] : []) {
      const theirs = mean(`${peer} ${callers}`);
      report(`  against ${peer}'s ${Math.round(theirs).toLocaleString("en")} /s`, ours / theirs, "×");
    }
  }
}

async function serve(store) {
  const env = { ...process.env, COUNCIL_PRINCIPAL_TOKEN: TOKEN };
  const args = [bin, "serve", "--port", "0", "--json", "--store", store];
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "ignore"] });
  const { url } = JSON.parse((await once(child.stdout, "data"))[0]);
  const headers = { authorization: `Bearer ${TOKEN}` };
  return {
    request: async (path, body) =>
      (await fetch(url + path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) })).json(),
    stop: () => child.kill() && once(child, "close"),
  };
}

/** From just before a ruling is sent to one server until a planner that waits on another has the record. */
async function rulingDelays() {
  const store = await newUrl();
  const [ruled, awaited] = [await serve(store), await serve(store)];
  const councils = Array.from({ length: RULINGS }, (_, n) => councilOf(n));
  for (const council of councils) {
    council[0].data.riskTier = "T3";
    for (const command of council) mustSucceed(await ruled.request("/v1/commands", command));
  }
  const heard = councils.map(async ([{ threadId }]) => {
    const { clearance } = await awaited.request(`/v1/threads/${threadId}?wait=60`);
    if (clearance !== "go") throw new Error(`${threadId} is ${clearance}`);
    return performance.now();
  });
  await sleep(1000);
  const sentAt = [];
  for (const [{ threadId }] of councils) {
    await sleep(Math.random() * 80);
    sentAt.push(performance.now());
    const data = { verdict: "approve", reason: "Checked." };
    mustSucceed(await ruled.request("/v1/commands", { type: "rule", threadId, data }));
  }
  const delays = (await Promise.all(heard)).map((time, n) => time - sentAt[n]);
  for (const p of [50, 99])
    report(`a waiting planner hears of a ruling on another server, p${p}`, percentile(delays, p / 100), "ms");
  await Promise.all([ruled.stop(), awaited.stop()]);
}

try {
  await besideThePeers();
  report("commands, 64 at once, where each council's action is looked up", await commandRate(64, true), "/s");
  await rulingDelays();
} finally {
  await postgres.remove();
}

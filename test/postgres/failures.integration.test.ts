import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { startPgBouncer, startPostgres, startSynchronousStandby } from "../../infra/postgres/server.mjs";
import { openPostgres } from "../../src/stores/postgres/open.js";
import { startServe, tokenVariables } from "../http/support.js";
import { startMockProvider } from "../runner/mock-provider.mjs";
import { receiver } from "../service/support.js";
import { testCli } from "../support/cli.js";
import { redeem, rule } from "../support/commands.js";

const COUNCILS = 200;
const PLANNERS = 50;
/** Every council makes at least six calls, so all six faults come while some are under way. */
const CALLS_BETWEEN_FAULTS = 200;
const members = ["ash", "birch", "cedar"];
const needsRuling = (n) => n % 4 === 0;
const patiently = { timeout: 240_000, interval: 50 };

async function started(starting) {
  const server = await starting;
  onTestFinished(server.remove);
  return server;
}

const crashAndRestart = (postgres) => () => postgres.kill().then(postgres.start);

/** Each gives the store's address, and what is to go wrong with it, in order. */
const setUps = {
  "PostgreSQL alone": async (postgres) => [postgres.url(), [crashAndRestart(postgres), crashAndRestart(postgres)]],
  async "PgBouncer in transaction mode"(postgres) {
    const pgbouncer = await started(startPgBouncer(postgres));
    return [pgbouncer.url(), [crashAndRestart(postgres), crashAndRestart(pgbouncer)]];
  },
  async "a synchronous standby that is promoted"(postgres) {
    const standby = await started(startSynchronousStandby(postgres));
    // The standby is named first, and must be passed over while it is one.
    const url = standby.url().replace(`:${standby.port}`, `$&,127.0.0.1:${postgres.port}`);
    return [url, [() => postgres.kill().then(standby.promote), crashAndRestart(standby)]];
  },
};

const turnOf = ({ threadId, actor, kind, facts }) =>
  kind === "council_synthesis" ? `${threadId} chair` : `${threadId} ${actor} ${facts.stage ?? kind}`;

/** Models that always agree, and that note each call for a turn which the log holds already. */
async function standInModels(url) {
  const { store } = await openPostgres(url, "create");
  const [paid, paidAgain] = [new Set(), []];
  const provider = await startMockProvider(async ({ text, model, asks }) => {
    const threadId = /Clear (t\d+)\?/.exec(text)[1];
    const kinds = { answer: "council_proposal", revisedAnswer: "council_critique", endorse: "sign-off" };
    const kind = kinds[asks.find((field) => field in kinds)] ?? "council_synthesis";
    const turn = turnOf({ threadId, actor: model, kind, facts: {} });
    const stored = await store.readThread(threadId).catch(() => []);
    if (stored.some(({ record }) => turnOf(JSON.parse(record)) === turn)) paidAgain.push(turn);
    paid.add(turn);
  });
  onTestFinished(() => Promise.all([provider.close(), store.close()]));
  return { provider, paid, paidAgain };
}

test.for(Object.keys(setUps))(
  "three servers keep every promise through kill -9, on %s",
  {
    timeout: 400_000,
  },
  async (setUp) => {
    const seed = Number(process.env.COUNCIL_TEST_SEED ?? 17) + setUp.length;
    let state = seed;
    const random = (below) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % below;
    };
    const [url, storeFaults] = await setUps[setUp](await started(startPostgres()));
    const [{ provider, paid, paidAgain }, webhooks] = [await standInModels(url), await receiver()];
    const cli = testCli({
      ...tokenVariables,
      COUNCIL_STORE: url,
      COUNCIL_SIGNING_KEY: "signing.key",
      WEBHOOK_SECRET: `whsec_${"A".repeat(32)}`,
    });
    cli.env.XDG_CACHE_HOME = join(cli.dir, "cache");
    const config = {
      models: Object.fromEntries(
        members.map((model) => [model, { provider: "openai-compatible", baseURL: provider.url, model }]),
      ),
      webhooks: [{ url: webhooks.url, secretEnv: "WEBHOOK_SECRET" }],
    };
    writeFileSync(join(cli.dir, "config.json"), JSON.stringify(config));
    async function serve() {
      const server = await startServe(cli, "--run", "--config", "config.json");
      server.child.stderr.resume();
      return server;
    }
    const servers = await Promise.all([serve(), serve(), serve()]);

    let requests = 0;
    let over = false;
    onTestFinished(() => {
      over = true;
    });
    /** As a load balancer and a careful client would: the same request, on one server after another. */
    async function answered(request) {
      for (; !over; await sleep(250)) {
        const response = await request(servers[requests++ % 3]).catch(() => undefined);
        if (response && response.status !== 503) return response.body;
      }
      throw new Error("The test is over.");
    }
    const acknowledged = [];
    async function send(command, role) {
      const reply = await answered((server) => server.post(command, role));
      acknowledged.push(...(reply.events ?? []).map(({ hash }) => hash));
      return reply;
    }
    const announced = new Set();
    webhooks.answer = ({ body }) => {
      const { type, data } = JSON.parse(body);
      announced.add(`${type} ${data.threadId}`);
      return 200;
    };

    /** Convene, wait and redeem. A person rules only once told, and two executors race for the action. */
    async function plan(n) {
      const [threadId, action] = [`t${n}`, { tool: "deploy", args: { n } }];
      const data = {
        question: `Clear ${threadId}?`,
        options: ["yes", "no"],
        modelBindings: members,
        action,
        run: true,
      };
      const convene = {
        id: "convene",
        type: "convene",
        threadId,
        data: { ...data, riskTier: needsRuling(n) ? "T3" : "T1" },
      };
      expect(await send(convene, "planner")).toMatchObject({ ok: true });
      if (needsRuling(n)) {
        await vi.waitUntil(() => announced.has(`thread.awaiting ${threadId}`), patiently);
        expect(await send({ ...rule("approve"), id: "rule", threadId }, "principal")).toMatchObject({ ok: true });
      }
      let record = { clearance: "pending" };
      do record = await answered((server) => server.get(`/v1/threads/${threadId}?wait=30`, "planner"));
      while (record.clearance === "pending");
      expect(record, threadId).toMatchObject({ status: "decided", clearance: "go" });
      const replies = await Promise.all(
        ["one", "two"].map((id) => send({ ...redeem(action), id, threadId }, "planner")),
      );
      expect(replies.map(({ error }) => error?.code ?? "ok").sort()).toEqual(["ALREADY_REDEEMED", "ok"]);
    }

    async function killAServer() {
      const place = random(3);
      const { child } = servers[place];
      child.kill("SIGKILL");
      await once(child, "exit");
      servers[place] = await serve();
    }
    async function breakThings() {
      const faults = [...storeFaults];
      for (let kills = 0; kills < 4; kills++) faults.splice(random(faults.length + 1), 0, killAServer);
      for (const [place, fault] of faults.entries()) {
        const due = place * CALLS_BETWEEN_FAULTS + 50 + random(CALLS_BETWEEN_FAULTS - 50);
        await vi.waitUntil(() => provider.calls.length >= due, patiently);
        await fault();
      }
    }

    let convened = 0;
    async function planner() {
      while (convened < COUNCILS) await plan(convened++);
    }
    await Promise.all([breakThings(), ...Array.from({ length: PLANNERS }, planner)]);
    expect(servers.map(({ child }) => child.exitCode)).toEqual([null, null, null]);
    expect(paidAgain).toEqual([]);
    const log = await cli.lines("log");
    const logged = new Set(log.map(turnOf));
    expect([...paid].filter((turn) => !logged.has(turn))).toEqual([]);
    const stored = new Set(log.map(({ hash }) => hash));
    expect(acknowledged.filter((hash) => !stored.has(hash))).toEqual([]);
    expect(log.filter(({ kind }) => kind === "council_redeemed")).toHaveLength(COUNCILS);
    expect(await cli.json("checkpoint")).toMatchObject({ size: log.length });
    expect(await cli.lines("list", "--status", "decided")).toHaveLength(COUNCILS);
    expect(await cli.json("verify")).toMatchObject({ ok: true });
  },
);

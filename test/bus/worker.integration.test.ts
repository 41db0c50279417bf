import { execFile, spawn } from "node:child_process";
import { existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../infra/kafka/broker.mjs";
import { startPostgres } from "../../infra/postgres/server.mjs";
import { kafkajs } from "../../src/bus/connection.js";
import { consume } from "../../src/bus/consume.js";
import { createPublisher } from "../../src/bus/publisher.js";
import { ensureTopics } from "../../src/bus/topics.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { testStandIn } from "../eventstore/support.js";
import { finished } from "../support/cli.js";
import {
  convene,
  critiques,
  inThread,
  proposals,
  propose,
  redeem,
  rule,
  skipCouncil,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { hasDocker } from "../support/docker.js";
import { parseLines, root, toLines } from "../support/files.js";
import { published } from "../support/published.js";
import { useBroker } from "./broker.js";
import { asMessage, filled, kcat, testBus, until } from "./support.js";

const PASSWORD = "only-for-this-test";
const SIGN_IN_MS = 12_000;
let securePort = 0;

/** A second listener, which wants TLS and a password. */
async function withSecureListener(dir) {
  const keystore = join(dir, "broker.p12");
  const keytool = (...args) =>
    promisify(execFile)("keytool", [...args, "-alias", "broker", "-keystore", keystore, "-storepass", PASSWORD]);
  await keytool("-genkeypair", "-keyalg", "EC", "-dname", "CN=127.0.0.1", "-ext", "SAN=ip:127.0.0.1");
  await keytool("-exportcert", "-rfc", "-file", join(dir, "ca.pem"));
  securePort = await freePort();
  const login = "org.apache.kafka.common.security";
  return {
    secure: `SASL_SSL://127.0.0.1:${securePort}`,
    formatFlags: ["--add-scram", `SCRAM-SHA-512=[name=planner,password=${PASSWORD}]`],
    settings: {
      "ssl.keystore.type": "PKCS12",
      "ssl.keystore.location": keystore,
      "ssl.keystore.password": PASSWORD,
      "connections.max.reauth.ms": SIGN_IN_MS,
      "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
      "listener.name.sasl_ssl.plain.sasl.jaas.config": `${login}.plain.PlainLoginModule required user_planner="${PASSWORD}";`,
      "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": `${login}.scram.ScramLoginModule required;`,
    },
  };
}

const broker = useBroker(withSecureListener);
const sendAll = (client, commands) => Promise.all(commands.map((command) => client.send(command)));
const codes = (replies) => replies.map((reply) => reply.error?.code ?? "ok");

describe("commands and replies", () => {
  test("a reply carries the tasks that its command opened, and a planner stays a planner", async () => {
    const bus = testBus(broker);
    const worker = await bus.worker("--health-file", "alive");
    const client = await bus.client();
    const replies = await sendAll(client, inThread("t", wholeCouncil(undefined, { riskTier: "T3" })));
    expect(replies.map((reply) => published("reply", reply).tasks?.length)).toEqual([3, 0, 0, 3, 0, 0, 1, 0]);
    for (const seq of [0, 3, 6])
      expect(replies[seq].tasks).toEqual((await bus.cli.json("next", "t", "--at", String(seq))).tasks);
    expect((await bus.cli.log()).map(({ facts }) => `${facts.via} ${facts.role} ${facts.by}`)).toEqual(
      Array(8).fill(`bus planner ${bus.topics.commands}`),
    );

    const erase = { type: "erase", data: { reason: "other" } };
    expect(codes(await sendAll(client, inThread("t", [rule("approve"), erase])))).toEqual(["FORBIDDEN", "FORBIDDEN"]);

    expect((await client.send(convene({ policy: { adoptAt: 0.61 } }))).error.code).toBe("FORBIDDEN");

    const first = await client.send(convene());
    const again = await client.send({ ...convene(), id: first.id, threadId: first.threadId });
    expect(again).toEqual({ ...first, duplicate: true });
    expect(await (await bus.client({ tasks: false })).send(convene())).toMatchObject({ ok: true, tasks: [] });
    writeFileSync(bus.cli.env.COUNCIL_HARD_STOP, "");
    expect(await client.send(convene())).toMatchObject({ ok: true, tasks: [], hardStop: true });

    await until(() => expect(existsSync(join(bus.cli.dir, "alive"))).toBe(true));
    expect(await worker.stop()).toBe(0);
    expect(await bus.lag()).toBe(0);
    const unanswered = await (await bus.client({ timeoutMs: 200 })).send(convene());
    expect(unanswered).toMatchObject({ id: expect.any(String), threadId: expect.any(String), ok: false });
    expect(unanswered.error).toEqual({ code: "STORE_UNAVAILABLE", message: expect.stringContaining("a worker runs") });
  });

  test("kcat sends a command and reads its reply, as the manual shows", async () => {
    const bus = testBus(broker, { prefix: "council" });
    const worker = await bus.worker();
    const manual = readFileSync(join(root, "docs/reference/kafka.md"), "utf8");
    const script = /```sh\n(echo [^`]*kcat[^`]*)```/.exec(manual)[1].replaceAll("127.0.0.1:9092", broker.address);
    const { stdout } = await promisify(execFile)("sh", ["-ec", script], { timeout: 100_000 });
    const [, headers, reply] = /^(\S+) (.*)$/m.exec(stdout);
    expect(headers).toBe("correlation-id=first");
    expect(JSON.parse(reply)).toMatchObject({ ok: true, status: "open", tasks: { length: 2 } });
    await worker.stop();
  });

  test("redelivery writes nothing twice, and what was refused stays refused", async () => {
    const bus = testBus(broker);
    const worker = await bus.worker();
    const replies = await bus.watch("replies");
    const early = inThread("t", [propose("ash", "Red"), convene(), propose("birch", "Red")]);
    await bus.produce([...early, convene()].map((command) => ({ ...asMessage(command), key: "t" })));
    await filled(replies, 4);
    await worker.stop();
    const log = await bus.cli.log();
    expect(log).toHaveLength(3);

    await bus.rewind();
    await bus.worker();
    await filled(replies, 8);
    const outcomes = (threadId) =>
      replies
        .filter(({ key }) => (key === "t") === (threadId === "t"))
        .map(({ json }) => json.error?.code ?? json.duplicate);
    expect(outcomes("t")).toEqual(["THREAD_NOT_FOUND", false, false, "OUT_OF_TURN", true, true]);
    expect(outcomes("unnamed")).toEqual([false, true]);
    expect(await bus.cli.log()).toEqual(log);
  });

  test("later commands are decided while replies are on their way, but no offset passes an unsent reply", async () => {
    const bus = testBus(broker);
    await ensureTopics(bus.kafka, bus.topics, 1);
    const [decided, sending] = [[], []];
    const stop = new AbortController();
    async function handle({ messages }) {
      decided.push(...messages.map(({ value }) => String(value)));
      return () => new Promise((resolve, reject) => sending.push({ resolve, reject }));
    }
    const subscription = { topic: bus.topics.commands, group: bus.group, handle, onAssigned() {}, onHeartbeat() {} };
    const failing = expect(consume(bus.kafka, subscription, stop.signal)).rejects.toThrow("no broker");
    for (const [place, value] of ["first", "second"].entries()) {
      await bus.produce([{ value }]);
      await filled(decided, place + 1);
    }
    await sleep(500);
    expect([sending.length, await bus.lag()]).toEqual([1, 2]);

    sending[0].resolve();
    await until(async () => expect([sending.length, await bus.lag()]).toEqual([2, 1]));
    sending[1].reject(new Error("no broker"));
    await failing;
    expect(await bus.lag()).toBe(1);

    const stay = consume(bus.kafka, subscription, stop.signal);
    await filled(sending, 3);
    stop.abort();
    await sleep(200);
    sending[2].resolve();
    await stay;
    expect([decided, await bus.lag()]).toEqual([["first", "second", "second"], 0]);
  });

  test("topics that are made again under a worker take new commands, and get the whole feed", async () => {
    const bus = testBus(broker);
    await bus.worker();
    const client = await bus.client();
    const commands = inThread("t", wholeCouncil());
    await sendAll(client, commands.slice(0, 5));
    await bus.admin((admin) => admin.deleteTopics({ topics: [bus.topics.commands, bus.topics.events] }));
    expect(codes(await sendAll(client, commands.slice(5)))).toEqual(["ok", "ok", "ok"]);
    const events = await until(() => bus.watch("events"));
    await until(() => expect(new Set(events.map(({ json }) => json.seq)).size).toBe(8));
  });

  test("the worker waits for a store that is down, and drops nothing", async () => {
    const store = await testStandIn();
    const bus = testBus(broker, { environment: { COUNCIL_STORE: store.url, COUNCIL_SIGNING_KEY: "signing.key" } });
    const worker = await bus.worker();
    const [client, letters, replies] = [await bus.client(), await bus.watch("deadLetters"), await bus.watch("replies")];
    await store.down();
    const sent = sendAll(client, inThread("t", wholeCouncil()));
    await worker.says(/Held up \(commands\)/);
    expect([await bus.lag(), replies.length]).toEqual([8, 0]);
    await store.up();
    expect(codes(await sent)).toEqual(Array(8).fill("ok"));
    expect(await client.awaitClearance("t")).toMatchObject({ clearance: "go", events: 8 });
    expect(letters).toEqual([]);
  });

  test("workers share a ledger in PostgreSQL, and wait while it is down", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.remove);
    const bus = testBus(broker, { environment: { COUNCIL_STORE: postgres.url() } });
    const workers = await Promise.all([bus.worker(), bus.worker()]);
    const client = await bus.client();
    await postgres.kill();
    const sent = sendAll(client, inThread("t", wholeCouncil()));
    await Promise.any(workers.map((worker) => worker.says(/Held up \(commands\)/)));
    await postgres.start();
    expect(codes(await sent)).toEqual(Array(8).fill("ok"));
    expect(await client.awaitClearance("t")).toMatchObject({ clearance: "go", events: 8 });
    expect(workers.map(({ log }) => log).join()).not.toContain(PASSWORD);
  });

  test("a worker on a locked store is not healthy, can still be stopped, and loses nothing", async () => {
    const bus = testBus(broker);
    const alive = join(bus.cli.dir, "alive");
    const worker = await bus.worker("--health-file", alive);
    const other = await bus.worker("--group", "other");
    const client = await bus.client();
    const [first, ...rest] = inThread("t", wholeCouncil());
    await client.send(first);
    await until(() => expect(existsSync(alive)).toBe(true));
    const rival = new Database(bus.cli.store);
    rival.exec("BEGIN IMMEDIATE");
    const sent = sendAll(client, rest);
    // Well before a commit gives up on the lock.
    await until(() => expect(Date.now() - statSync(alive).mtimeMs).toBeGreaterThan(3000), 20_000);

    for (const one of [worker, other]) one.child.kill("SIGTERM");
    await other.says(/Stopping/);
    other.child.kill("SIGINT");
    expect(await Promise.all([worker.ended, other.ended])).toEqual([
      [null, "SIGTERM"],
      [null, "SIGINT"],
    ]);
    expect(worker.log).toMatch(/not answered in 15 s/);
    rival.close();
    await bus.worker();
    expect(codes(await sent)).toEqual(Array(7).fill("ok"));
  });
});

describe("actions", () => {
  const action = { tool: "paint", args: { colour: "red" } };
  const cleared = (threadId) =>
    inThread(threadId, wholeCouncil(undefined, { action: { ...action, threadId }, proceedOn: ["Red"] }));
  const redeeming = (threadId) => ({ ...redeem({ ...action, threadId }), threadId });
  const ruling = (bus, threadId, verdict) => bus.cli.run(["rule", threadId, verdict, "--reason", "Checked."]);

  test("an action is redeemed once, by the planner that convened it, and the feed says so", async () => {
    const bus = testBus(broker);
    await bus.worker("--planner", "painter");
    const client = await bus.client();
    await sendAll(client, cleared("t"));
    // The planner relayed every turn itself, so a person must rule.
    expect((await client.send(redeeming("t"))).error.code).toBe("NOT_CLEARED");
    await ruling(bus, "t", "approve");
    expect(await client.awaitClearance("t")).toMatchObject({ clearance: "go", convenedBy: "painter", relayed: true });
    const tries = [{ ...redeem("another"), threadId: "t" }, redeeming("t"), redeeming("t")];
    expect(codes(await sendAll(client, tries))).toEqual(["ACTION_MISMATCH", "ok", "ALREADY_REDEEMED"]);
    await until(async () => expect((await client.awaitClearance("t")).redeemed).toMatchObject({ by: "painter" }));

    await bus.cli.send(...cleared("other"));
    await ruling(bus, "other", "approve");
    expect((await client.send(redeeming("other"))).error.code).toBe("FORBIDDEN");
  });

  test("a go that is taken back reaches the planner, and a feed that lags never announces it", async () => {
    const bus = testBus(broker);
    await bus.cli.send(...inThread("early", wholeCouncil()));
    await ruling(bus, "early", "reject");
    await bus.worker();
    const [client, records] = [await bus.client(), await bus.watch("records")];
    await sendAll(client, inThread("t", wholeCouncil()));
    expect((await client.awaitClearance("t")).clearance).toBe("go");
    await ruling(bus, "t", "reject");
    await filled(records, 4);
    const clearances = (threadId) => records.filter(({ key }) => key === threadId).map(({ json }) => json.clearance);
    expect([clearances("early"), clearances("t")]).toEqual([
      ["no-go", "no-go"],
      ["go", "no-go"],
    ]);
    expect((await client.awaitClearance("t")).clearance).toBe("no-go");
  });
});

describe("bad and long messages", () => {
  test("what is no command becomes a dead letter, and the partition goes on", async () => {
    const bus = testBus(broker);
    await bus.worker();
    const [letters, replies] = [await bus.watch("deadLetters"), await bus.watch("replies")];
    const bad = [null, "", "not json", Buffer.from([0xff, 0xfe, 0]), "[]", "7", "x".repeat(2_000_000)];
    await bus.produce(
      [
        ...bad.map((value) => ({ key: "t", value })),
        { key: "t", value: "{", headers: { "correlation-id": ["one", "two"], constructor: "x" } },
        { key: "t", value: '{"hello":"world"}' },
        { ...asMessage({ ...convene(), threadId: "t" }), headers: { "correlation-id": "c".repeat(1_500_000) } },
        { key: "t", value: `\uFEFF${JSON.stringify({ ...convene(), threadId: "t" })}\r\n` },
      ],
      { compression: kafkajs.CompressionTypes.GZIP },
    );
    await Promise.all([filled(letters, 10), filled(replies, 4), bus.drained()]);
    expect(letters.map(({ headers }) => [Number(headers.offset), headers.reason])).toEqual(
      [
        /empty/,
        /empty/,
        /not valid JSON/,
        /not UTF-8/,
        /one command/,
        /one command/,
        /^TOO_LARGE/,
        /not valid JSON/,
        /^INVALID_COMMAND/,
        /correlation-id/,
      ].map((reason, offset) => [offset, expect.stringMatching(reason)]),
    );
    expect(letters[3]).toMatchObject({ key: "t", value: bad[3] });
    expect([letters[6].value.length, letters[6].headers.truncated]).toEqual([900 * 1024, "true"]);
    expect(codes(replies.map(({ json }) => json))).toEqual(["INVALID_COMMAND", "INVALID_COMMAND", "TOO_LARGE", "ok"]);
    expect(replies[0].headers).toEqual({ "correlation-id": "one" });
  });

  test("one batch of 150,000 empty messages holds up no partition", async () => {
    const bus = testBus(broker);
    await ensureTopics(bus.kafka, bus.topics, 1);
    const flood = ["-X", "batch.num.messages=200000", "-X", "batch.size=4000000", "-X", "message.max.bytes=4000000"];
    const patient = ["-X", "queue.buffering.max.messages=200000", "-X", "linger.ms=2000"];
    await kcat(
      ["-P", "-b", broker.address, "-t", bus.topics.commands, "-K:", ...flood, ...patient],
      ":\n".repeat(150_000),
    );
    await bus.worker();
    expect((await (await bus.client()).send(convene())).ok).toBe(true);
    const ends = await bus.admin((admin) => admin.fetchTopicOffsets(bus.topics.deadLetters));
    expect(ends).toMatchObject([{ offset: "150000" }]);
  });

  test.for(["the worker's own topic", "a topic that keeps batches compressed"])(
    "every codec is read from %s",
    async (kind) => {
      const bus = testBus(broker);
      if (kind.includes("compressed"))
        await bus.admin((admin) =>
          admin.createTopics({ topics: [{ topic: bus.topics.commands }], waitForLeaders: false }),
        );
      await bus.worker();
      const replies = await bus.watch("replies");
      for (const codec of ["gzip", "snappy", "lz4", "zstd"]) {
        const commands = inThread(codec, wholeCouncil(undefined, { context: "Long enough to shrink. ".repeat(9000) }));
        await kcat(
          ["-P", "-b", broker.address, "-t", bus.topics.commands, "-k", codec, "-z", codec],
          toLines(commands),
        );
      }
      await filled(replies, 32);
      expect(codes(replies.map(({ json }) => json))).toEqual(Array(32).fill("ok"));
    },
  );

  test("a reply or a record that is too long drops its long parts", async () => {
    const bus = testBus(broker);
    await bus.worker();
    const client = await bus.client();
    const text = "é".repeat(240_000);
    const long = proposals(["Red", "Red", "Red"], { rationale: text });
    const ending = [...critiques(["Red", "Red", "Red"]), synthesize({ majorityRationale: text })];
    const replies = await sendAll(client, inThread("t", [convene({ context: text }), ...long, ...ending]));
    expect(replies[3]).toMatchObject({ ok: true, truncated: true });
    expect(replies[3].tasks.map(({ actor, prompt }) => [actor, prompt])).toEqual([
      ["ash", undefined],
      ["birch", undefined],
      ["cedar", undefined],
    ]);
    const { truncated, omitted, ...kept } = await client.awaitClearance("t");
    expect([truncated, kept.clearance, kept.clearedDecision]).toEqual([true, "go", "Red"]);
    const whole = await bus.cli.record();
    expect({ ...kept, ...Object.fromEntries(omitted.map((name) => [name, whole[name]])) }).toEqual(whole);
  });
});

describe("the feed", () => {
  test("carries every interface's events without text, and a record at each closing, ruling and erasure", async () => {
    const bus = testBus(broker);
    await bus.cli.send(...wholeCouncil(undefined, { riskTier: "T3" }));
    const worker = await bus.worker();
    const [events, records] = [await bus.watch("events"), await bus.watch("records")];
    await filled(records, 1);
    expect(records[0].json).toEqual(await bus.cli.record());
    await worker.stop();
    await bus.cli.send(rule("approve"), { type: "resolve", data: { answer: "Red" } });
    await bus.worker();
    await filled(records, 2);
    await bus.cli.send({ type: "erase", data: { reason: "privacy" } });
    await Promise.all([filled(records, 3), filled(events, 11)]);

    expect(records.map(({ key, json }) => [key, json.clearance, json.question])).toEqual([
      ["t", "pending", "Which colour?"],
      ["t", "go", "Which colour?"],
      ["t", "no-go", null],
    ]);
    expect(events.map(({ json }) => json)).toEqual((await bus.cli.log()).map(({ data, salt, ...event }) => event));
    const { id, t } = events[0].json;
    expect(events[0].headers).toEqual({
      ce_specversion: "1.0",
      ce_id: id,
      ce_source: `/${bus.topics.events}`,
      ce_type: "council_convened",
      ce_subject: "t",
      ce_time: t,
      "content-type": "application/json",
    });

    const resources = Object.values(bus.topics).map((name) => ({
      type: kafkajs.ConfigResourceTypes.TOPIC,
      name,
      configNames: ["retention.ms"],
    }));
    const described = await bus.admin((admin) => admin.describeConfigs({ resources, includeSynonyms: false }));
    for (const { resourceName, configEntries } of described.resources)
      expect(configEntries[0].configValue).toBe(resourceName === bus.topics.events ? "-1" : "604800000");
  });

  test("comes from a ledger in memory too", async () => {
    const bus = testBus(broker);
    const worker = await bus.worker("--store", ":memory:");
    const client = await bus.client();
    await sendAll(client, inThread("t", wholeCouncil()));
    expect(await client.awaitClearance("t")).toMatchObject({ clearance: "go", events: 8 });
    expect(await worker.stop()).toBe(0);
  });

  test("never comes from another ledger that takes its worker's path", async () => {
    const bus = testBus(broker);
    const [folder, moved] = ["ledgers", "moved"].map((name) => join(bus.cli.dir, name));
    const flags = ["--store", join(folder, "ledger.db")];
    const worker = await bus.worker(...flags);
    const events = await bus.watch("events");
    await (await bus.client()).send({ ...convene(), threadId: "early" });
    await filled(events, 1);
    renameSync(folder, moved);
    await bus.cli.run(["send", ...flags], toLines(inThread("foreign", wholeCouncil())));
    await bus.produce([asMessage({ ...convene(), threadId: "late" })]);
    await worker.says(/Held up \(commands\)/);
    await worker.stop("SIGKILL");

    await bus.worker("--store", join(moved, "ledger.db"));
    await until(() => expect(new Set(events.map(({ key }) => key))).toEqual(new Set(["early", "late"])));
  });

  test("passes over an event that cannot be read, and says which", async () => {
    const bus = testBus(broker);
    await bus.cli.send(...inThread("hurt", [convene()]), ...inThread("whole", wholeCouncil()));
    const db = new Database(bus.cli.store);
    db.exec("UPDATE events SET record = '{' WHERE position = 1");
    db.close();
    const worker = await bus.worker();
    expect((await (await bus.client()).awaitClearance("whole")).clearance).toBe("go");
    await worker.says(/cannot read thread hurt at event 0/);
  });

  test("a clearance reaches a planner that waits, one that comes later, and no namesake", async () => {
    const bus = testBus(broker);
    const worker = await bus.worker();
    const client = await bus.client();
    const ids = Array.from({ length: 40 }, (_, n) => `t${n}`);
    const cleared = ids.map(async (id) => {
      await sendAll(client, inThread(id, id === "t1" ? [convene(), skipCouncil()] : wholeCouncil()));
      return (await client.awaitClearance(id)).clearance;
    });
    expect(await Promise.all(cleared)).toEqual(ids.map((id) => (id === "t1" ? "no-go" : "go")));
    expect((await (await bus.client()).awaitClearance("t0")).clearance).toBe("go");

    // Another ledger behind the same topics uses the id again. The old go must not clear the new thread.
    await worker.stop();
    await bus.worker("--store", "other.db");
    await sendAll(client, inThread("t0", wholeCouncil(undefined, { riskTier: "T3" })));
    await expect(client.awaitClearance("t0", { signal: AbortSignal.timeout(500) })).rejects.toThrow(/timeout/);
    const ruled = client.awaitClearance("t0");
    await bus.cli.run(["rule", "t0", "reject", "--reason", "No.", "--store", "other.db"]);
    expect(await ruled).toMatchObject({ clearance: "no-go", ruling: { verdict: "reject" } });

    const abandoned = expect(client.awaitClearance("never")).rejects.toThrow(/closed/);
    await client.close();
    await abandoned;
  });
});

describe("worker --run", () => {
  const members = ["ash", "birch", "cedar"];
  function withModels(bus, answer, names = members) {
    const command = [process.execPath, join(root, "test/bus/member.mjs"), answer];
    const models = Object.fromEntries(names.map((name) => [name, { command }]));
    writeFileSync(join(bus.cli.dir, "council.config.json"), JSON.stringify({ models }));
    return { ...bus, worker: (...more) => bus.worker("--config", "council.config.json", ...more) };
  }
  const calls = ({ cli }, kind) => readFileSync(join(cli.dir, "calls.log"), "utf8").split(kind).length - 1;

  test("the example planner goes ahead only after a person's ruling", async () => {
    const bus = withModels(testBus(broker, { prefix: "council" }), "drop it");
    await bus.worker("--run");
    const planner = spawn(process.execPath, [join(root, "examples/planner.mjs"), broker.address, ...members]);
    onTestFinished(() => void planner.kill("SIGKILL"));
    const ended = finished(planner);
    const [threadId] = await until(async () => {
      const awaiting = await bus.cli.lines("list", "--awaiting");
      expect(awaiting).toMatchObject([{ status: "decided", clearance: "pending" }]);
      return awaiting.map((summary) => summary.threadId);
    });
    const records = await bus.watch("records");
    await until(() => expect(records.map(({ key }) => key)).toContain(threadId));
    expect(planner.exitCode).toBe(null);

    await bus.cli.run(["rule", threadId, "approve", "--reason", "The copy was checked."]);
    const { status, stdout } = await ended;
    expect([status, stdout]).toEqual([0, expect.stringMatching(`council rule ${threadId} approve.*\\nGoing ahead`)]);
  });

  test("the manual's planner gates an action", async () => {
    const bus = withModels(testBus(broker), "yes", ["a", "b", "c"]);
    await bus.worker("--run");
    const manual = readFileSync(join(root, "docs/reference/kafka.md"), "utf8");
    const address = `"${broker.address}", prefix: "${bus.flags.at(-1)}"`;
    const script = /```js\n([^`]*)```/.exec(manual)[1].replace('"127.0.0.1:9092"', address);
    const args = ["--input-type=module", "--eval", script];
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root, timeout: 100_000 });
    expect(stdout).toBe("Going ahead.\n");
  });

  test("a council that the worker could not run is refused", async () => {
    const bus = withModels(testBus(broker), "Red");
    const worker = await bus.worker();
    const client = await bus.client();
    expect((await client.send(convene({ run: true }))).error).toMatchObject({ code: "CANNOT_RUN", path: "data.run" });
    await worker.stop();
    await bus.worker("--run");
    const unknown = await client.send(convene({ run: true, modelBindings: ["ash", "birch", "nobody"] }));
    expect(unknown.error).toMatchObject({ code: "CANNOT_RUN", message: expect.stringContaining("nobody") });
    expect((await client.send(convene({ run: true, chair: "me" }))).error).toMatchObject({
      code: "CANNOT_RUN",
      path: "data.chair",
    });
    expect(await bus.cli.log()).toEqual([]);
  });

  test("slow models hold up no partition, and a restart makes only the missing calls", async () => {
    const bus = withModels(testBus(broker), "Red");
    const hold = join(bus.cli.dir, "hold");
    writeFileSync(hold, "");
    const worker = await bus.worker("--run", "--partitions", "1");
    const client = await bus.client();
    const { threadId } = await client.send(convene({ run: true }));
    await until(() => expect(calls(bus, "critique")).toBe(3));
    expect((await client.send({ ...convene(), threadId: "by-hand" })).ok).toBe(true);

    await worker.stop("SIGKILL");
    rmSync(hold);
    await bus.worker("--run");
    expect(await client.awaitClearance(threadId)).toMatchObject({ clearance: "go", clearedDecision: "Red" });
    expect([calls(bus, "propose"), (await bus.cli.record("by-hand")).events]).toEqual([3, 1]);
  });
});

describe("connecting", () => {
  test("a request that was stored, and whose answer was lost, is not stored again", async () => {
    const bus = testBus(broker);
    await ensureTopics(bus.kafka, bus.topics, 3);
    let losses = 2;
    function socketFactory({ host, port, onConnect }) {
      const socket = connect({ host, port }, onConnect);
      const write = socket.write.bind(socket);
      socket.write = (bytes, ...rest) => {
        const produces = bytes.readInt16BE(4) === 0;
        if (produces && losses-- > 0)
          socket.removeAllListeners("data").once("data", () => socket.destroy(new Error("cut")));
        return write(bytes, ...rest);
      };
      return socket;
    }
    const kafka = new kafkajs.Kafka({ brokers: [broker.address], socketFactory, logLevel: kafkajs.logLevel.NOTHING });
    const publisher = createPublisher(kafka, 100_000);
    const numbered = (n) => ({ topic: bus.topics.commands, key: `t${n % 7}`, value: Buffer.from(`${n}`), headers: {} });
    const numbers = Array.from({ length: 30 }, (_, n) => n);
    await publisher.publish(numbers.slice(0, 20).map(numbered));
    await publisher.publish(numbers.slice(20).map(numbered));
    await publisher.close();
    const stored = await kcat(["-C", "-b", broker.address, "-t", bus.topics.commands, "-eq", "-X", "check.crcs=true"]);
    expect([losses, parseLines(stored).sort((a, b) => a - b)]).toEqual([-2, numbers]);
  });

  test("send says what is missing, and makes no store", async () => {
    const bus = testBus(broker);
    const { status, stderr } = await bus.cli.run(["send", ...bus.flags], toLines([convene()]));
    expect([status, stderr]).toEqual([1, expect.stringContaining("Start a council worker first")]);
    expect(existsSync(bus.cli.store)).toBe(false);
  });

  test.skipIf(hasDocker)("TLS and SASL come from the environment", async () => {
    const secure = ["--brokers", `127.0.0.1:${securePort}`];
    const signedIn = {
      COUNCIL_KAFKA_TLS_CA: join(broker.dir, "ca.pem"),
      COUNCIL_KAFKA_SASL_USERNAME: "planner",
      COUNCIL_KAFKA_SASL_PASSWORD: PASSWORD,
    };
    const bus = testBus(broker, { environment: { ...signedIn, COUNCIL_KAFKA_SASL_MECHANISM: "SCRAM-SHA-512" } });
    const worker = await bus.worker(...secure);
    const run = (verb, changes) => {
      Object.assign(bus.cli.env, signedIn, { COUNCIL_KAFKA_SASL_MECHANISM: "plain" }, changes);
      return bus.cli.run([verb, "--json", ...bus.flags, ...secure], toLines([convene()]));
    };
    expect(codes(parseLines((await run("send", {})).stdout))).toEqual(["ok"]);
    // The worker's connections outlive their first sign-in.
    await sleep(SIGN_IN_MS);
    expect(codes(parseLines((await run("send", {})).stdout))).toEqual(["ok"]);
    await filled(await bus.watch("events"), 2);
    expect(worker.log).not.toMatch(/Held up/);
    for (const changes of [{ COUNCIL_KAFKA_SASL_PASSWORD: "mistyped" }, { COUNCIL_KAFKA_TLS_CA: "" }]) {
      for (const verb of ["send", "worker"]) {
        const { status, stdout } = await run(verb, changes);
        expect([status, JSON.parse(stdout).error.code]).toEqual([1, "INVALID_CONFIG"]);
        expect(stdout).not.toMatch(/mistyped|only-for/);
      }
    }
  });
});

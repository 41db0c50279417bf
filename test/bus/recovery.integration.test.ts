import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { kafkajs } from "../../src/bus/connection.js";
import { openLedger } from "../../src/index.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { testStandIn } from "../eventstore/support.js";
import { testCli } from "../support/cli.js";
import { forecastFiles, parseLines, readLines } from "../support/files.js";
import { useBroker } from "./broker.js";
import { asMessage, testBus, until } from "./support.js";

const broker = useBroker();
const inputOf = (context) =>
  forecastFiles(context)
    .map((path) => readFileSync(path, "utf8"))
    .join("");

async function contents(store) {
  const ledger = await openLedger({ store });
  const [events, records] = [[], {}];
  for await (const event of ledger.log()) events.push(event);
  for (const { threadId, seq } of events) {
    if (seq > 0) continue;
    const { convenedAt, convenedBy, closedAt, expiresAt, relayed, head, outcome, ...record } =
      await ledger.record(threadId);
    records[threadId] = { ...record, outcome: { ...outcome, at: undefined } };
  }
  await ledger.close();
  return { events, records };
}

let direct: Promise<unknown> | undefined;

/** The ledger has what `council send` makes of the same commands, each once, and the feed has all of it. */
async function expectAllOnce(context, bus, store) {
  direct ??= (async () => {
    const cli = testCli();
    await cli.run(["send"], inputOf(context));
    return contents(cli.store);
  })();
  const [expected, actual] = [await direct, await contents(store)];
  const applied = ({ events }) =>
    events.map(({ threadId, seq, commandId }) => `${threadId} ${seq} ${commandId}`).sort();
  expect(Object.keys(actual.records)).toHaveLength(606);
  expect(applied(actual)).toEqual(applied(expected));
  expect(actual.records).toEqual(expected.records);

  const [feed, records] = [await bus.watch("events"), await bus.watch("records")];
  const distinct = (list) => [...new Set(list)].sort();
  await until(() => expect(distinct(feed.map(({ headers }) => headers.ce_id)).length).toBe(actual.events.length));
  expect(distinct(feed.map(({ json }) => json.hash))).toEqual(distinct(actual.events.map(({ hash }) => hash)));
  await until(() => expect(distinct(records.map(({ key }) => key))).toEqual(Object.keys(actual.records).sort()));
}

test("the recorded councils give the same records through two workers as through send", async (context) => {
  const input = inputOf(context);
  const bus = testBus(broker);
  const workers = await Promise.all([bus.worker(), bus.worker()]);
  for (const worker of workers) await worker.says(/3 of the 6/);
  const { status, stdout } = await bus.cli.run(["send", "--json", ...bus.flags], input);
  const named = (list) => list.map(({ threadId, id }) => `${threadId} ${id}`);
  expect([status, named(parseLines(stdout))]).toEqual([0, named(parseLines(input))]);
  await expectAllOnce(context, bus, bus.cli.store);
  expect(await Promise.all(workers.map((worker) => worker.stop()))).toEqual([0, 0]);
});

const junk = [null, "", "not json", Buffer.from([0xc3, 0x28]), "[1]", "x".repeat(600_000)];

/**
 * Sends the councils in stages, turn by turn, so that every fault finds hundreds of them open. Each stage has junk in
 * it, every other one is compressed, and a worker is killed as soon as its first reply shows.
 */
async function sendThroughFaults(context, bus, faults) {
  const commands = forecastFiles(context).flatMap(readLines);
  const turns = [...new Set(commands.map(({ id }) => id))];
  const ordered = commands.toSorted((a, b) => turns.indexOf(a.id) - turns.indexOf(b.id));
  const workers = await Promise.all([bus.worker(), bus.worker()]);
  const [replies, letters] = [await bus.watch("replies"), await bus.watch("deadLetters")];
  const size = Math.ceil(ordered.length / faults.length);

  for (const [stage, fault] of faults.entries()) {
    const messages = ordered
      .slice(stage * size, (stage + 1) * size)
      .map((command) => asMessage(command, { "correlation-id": `${stage} ${command.threadId} ${command.id}` }));
    for (const [place, value] of junk.entries())
      messages.splice(place * 90, 0, { key: messages[place * 90].key, value });
    const compression = stage % 2 === 0 ? kafkajs.CompressionTypes.GZIP : kafkajs.CompressionTypes.None;
    const sending = bus.produce(messages, { compression });
    await until(() =>
      expect(replies.some(({ headers }) => headers["correlation-id"].startsWith(`${stage} `))).toBe(true),
    );
    await workers[stage % 2].stop("SIGKILL");
    await sending;
    await fault?.(workers[(stage + 1) % 2]);
    workers[stage % 2] = await bus.worker();
  }

  const answered = () => new Set(replies.map(({ headers }) => headers["correlation-id"])).size;
  await until(() => expect(answered()).toBe(commands.length));
  await bus.drained();
  expect(replies.map(({ json }) => json.error).filter(Boolean)).toEqual([]);
  const lettered = () => new Set(letters.map(({ headers }) => `${headers.partition} ${headers.offset}`)).size;
  await until(() => expect(lettered()).toBe(junk.length * faults.length));
  expect(workers.map(({ child }) => child.exitCode)).toEqual([null, null]);
}

test("they still do through kill -9, a broker's restart, a locked store and junk", {
  timeout: 600_000,
}, async (context) => {
  const bus = testBus(broker);
  async function lockStore() {
    const db = new Database(bus.cli.store, { timeout: 60_000 });
    db.exec("BEGIN IMMEDIATE");
    // Longer than a session, so that a worker which waits for the lock also loses its partitions.
    await sleep(8000);
    db.close();
  }
  await sendThroughFaults(context, bus, [undefined, () => broker.restart(), undefined, lockStore, undefined]);
  await expectAllOnce(context, bus, bus.cli.store);
});

test("and on the EventStoreDB stand-in, through an outage and lost replies", { timeout: 600_000 }, async (context) => {
  const store = await testStandIn();
  const bus = testBus(broker, { environment: { COUNCIL_STORE: store.url, COUNCIL_SIGNING_KEY: "signing.key" } });
  let appends = 0;
  store.inject(({ call }) => (call === "append" && ++appends % 1500 === 0 ? "lose-reply" : undefined));
  async function outage(survivor) {
    await store.down();
    await survivor.says(/Held up/);
    await store.up();
  }
  await sendThroughFaults(context, bus, [undefined, outage, undefined]);
  await expectAllOnce(context, bus, store.url);
});

// The Kafka bus, with the broker, one worker and the planner all on this machine.

import { once } from "node:events";
import { join } from "node:path";
import { connectBus } from "../../dist/bus/client.js";
import { kafkaAt } from "../../dist/bus/connection.js";
import { createPublisher } from "../../dist/bus/publisher.js";
import { ensureTopics, topicsOf } from "../../dist/bus/topics.js";
import { openLedger } from "../../dist/index.js";
import { startBroker } from "../../infra/kafka/broker.mjs";
import { reached, startWorker } from "../clients/bus.mjs";
import {
  elapsed,
  freshFile,
  LARGE,
  mustSucceed,
  percentile,
  rate,
  realCouncil,
  report,
  scratch,
  scriptedCouncil,
} from "../support.mjs";

const CALLERS = 64;
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
const TEXT = process.env.BENCH_TEXT ?? "real";
const councilOf = TEXT === "real" ? realCouncil : (n) => scriptedCouncil(n, TEXT);
/** Councils in one round's backlog. */
const BACKLOG = Math.min(LARGE, 6400);

const broker = process.env.BENCH_BROKERS ? undefined : await startBroker({ dir: join(scratch, "kafka") });
const brokers = broker?.address ?? process.env.BENCH_BROKERS;
const kafka = kafkaAt({ brokers });
let councils = 0;

/** Each caller sends a council's commands one after another, as a planner does. */
async function converse(target, callers) {
  const trips = [];
  const turns = councilOf(0).length;
  const councilsPerSecond = await rate(async () => {
    for (const command of councilOf(councils++))
      trips.push(await elapsed(async () => mustSucceed(await target.send(command))));
  }, callers);
  return { perSecond: councilsPerSecond * turns, trips: trips.slice(trips.length / 3) };
}

/** Queues councils as those callers would have sent them: 64 at a time, turn by turn. */
async function queueBacklog(topics, headers) {
  const publisher = createPublisher(kafka, 60_000);
  let commands = 0;
  for (let queued = 0; queued < BACKLOG; queued += CALLERS) {
    const group = Array.from({ length: CALLERS }, () => councilOf(councils++));
    const turns = group[0].flatMap((_, turn) => group.map((council) => council[turn]));
    const message = (command) => ({
      topic: topics.commands,
      key: command.threadId,
      value: Buffer.from(JSON.stringify(command)),
      headers,
    });
    await publisher.publish(turns.map(message));
    commands += turns.length;
  }
  await publisher.close();
  return commands;
}

async function libraryRate() {
  const ledger = await openLedger({ store: freshFile() });
  const { perSecond } = await converse(ledger, CALLERS);
  await ledger.close();
  return perSecond;
}

/** From when the backlog is queued. A command counts once it has its reply and its event is on the feed. */
async function drainRate({ replies, events }, goal, worker) {
  const start = await reached(kafka, worker, [replies, events], 0);
  const end = await reached(kafka, worker, [replies, events], goal);
  return ((end.done - start.done) / (end.time - start.time)) * 1000;
}

const prefix = `bench-${Date.now()}`;
const topics = topicsOf(prefix);
await ensureTopics(kafka, topics, 6);
const worker = startWorker(brokers, prefix, freshFile());

/** The library and the worker by turns, so that both meet the machine in the same state. */
async function round(tasks) {
  const library = await libraryRate();
  const { done } = await reached(kafka, worker, [topics.replies], 0);
  const backlog = await queueBacklog(topics, tasks ? {} : { tasks: "none" });
  const drained = await drainRate(topics, done + backlog, worker);
  const bus = await connectBus({ brokers, prefix, tasks });
  const [many, one] = [await converse(bus, CALLERS), await converse(bus, 1)];
  await bus.close();
  return { library, drained, many, one };
}

async function measure(tasks) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(tasks));
  const median = (name, unit, figure) => report(name, percentile(rounds.map(figure), 0.5), unit);
  const kind = tasks ? "replies with tasks" : "replies without tasks";
  // Its best round, so that a stall of the disk during the library's turn cannot flatter the worker.
  const library = Math.max(...rounds.map((one) => one.library));
  const share = ({ drained }) => drained / library;
  report(`library, ${CALLERS} callers, ${TEXT} text, best round`, library, "commands/s");
  median(`one worker on a backlog, ${kind}, records and the feed`, "commands/s", ({ drained }) => drained);
  median("  as a share of the library's rate", "×", share);
  report("  the same, in the worst round", Math.min(...rounds.map(share)), "×");
  for (const [name, callers] of Object.entries({ many: `${CALLERS} callers`, one: "1 caller" })) {
    median(`${callers} awaiting each reply, ${kind}`, "commands/s", (one) => one[name].perSecond);
    if (name === "many") median("  as a share of the library's rate", "×", (one) => one.many.perSecond / library);
    for (const p of [50, 99]) median(`  round trip, p${p}`, "ms", (one) => percentile(one[name].trips, p / 100));
  }
}

async function deleteTopics() {
  const admin = kafka.admin();
  await admin.connect();
  await admin.deleteTopics({ topics: Object.values(topics) });
  await admin.disconnect();
}

try {
  // The worker's code and the broker's are still being compiled in the first round, so it does not count.
  await round(true);
  await measure(true);
  await measure(false);
} finally {
  if (worker.kill()) await once(worker, "exit");
  await (broker ? broker.stop("SIGKILL") : deleteTopics());
}

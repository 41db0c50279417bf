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
import { elapsed, freshFile, LARGE, mustSucceed, percentile, rate, realCouncil, report, scratch } from "../support.mjs";

const CALLERS = 64;
/** Councils in the backlog. The first third warms the worker and the broker up. */
const BACKLOG = Math.min(LARGE, 6400);

const broker = process.env.BENCH_BROKERS ? undefined : await startBroker({ dir: join(scratch, "kafka") });
const brokers = broker?.address ?? process.env.BENCH_BROKERS;
const kafka = kafkaAt({ brokers });
let councils = 0;

/** Each caller sends a council's commands one after another, as a planner does. */
async function converse(target, callers) {
  const trips = [];
  const turns = realCouncil(0).length;
  const councilsPerSecond = await rate(async () => {
    for (const command of realCouncil(councils++))
      trips.push(await elapsed(async () => mustSucceed(await target.send(command))));
  }, callers);
  return { perSecond: councilsPerSecond * turns, trips: trips.slice(trips.length / 3) };
}

/** Queues councils as those callers would have sent them: 64 at a time, turn by turn. */
async function queueBacklog(topics, headers) {
  const publisher = createPublisher(kafka, 60_000);
  let commands = 0;
  for (let queued = 0; queued < BACKLOG; queued += CALLERS) {
    const group = Array.from({ length: CALLERS }, () => realCouncil(councils++));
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

/** The library's `send` builds no tasks. For the same work as a reply with them, its caller asks for each step's. */
async function libraryRate(withTasks) {
  const ledger = await openLedger({ store: freshFile() });
  const owed = new Map();
  async function sendAndAsk(command) {
    const reply = await ledger.send(command);
    const left = (owed.get(reply.threadId) ?? 1) - 1;
    if (reply.status !== "open") owed.delete(reply.threadId);
    else owed.set(reply.threadId, left || (await ledger.next(reply.threadId)).tasks.length);
    return reply;
  }
  const { perSecond } = await converse(withTasks ? { send: sendAndAsk } : ledger, CALLERS);
  await ledger.close();
  return perSecond;
}

/** A command counts once it has its reply and its event is on the feed. */
async function drainRate({ replies, events }, commands, worker) {
  const warm = await reached(kafka, worker, [replies, events], commands / 3);
  const end = await reached(kafka, worker, [replies, events], commands);
  return ((end.done - warm.done) / (end.time - warm.time)) * 1000;
}

async function deleteTopics(topics) {
  const admin = kafka.admin();
  await admin.connect();
  await admin.deleteTopics({ topics: Object.values(topics) });
  await admin.disconnect();
}

async function measure(tasks) {
  const prefix = `bench-${Date.now()}`;
  const topics = topicsOf(prefix);
  const kind = tasks ? "replies with tasks" : "replies without tasks";
  await ensureTopics(kafka, topics, 6);
  const backlog = await queueBacklog(topics, tasks ? {} : { tasks: "none" });
  const library = await libraryRate(false);
  report(`library, ${CALLERS} callers`, library, "commands/s");
  const worker = startWorker(brokers, prefix, freshFile());
  try {
    const drained = await drainRate(topics, backlog, worker);
    report(`one worker on a backlog, ${kind}, records and the feed`, drained, "commands/s");
    report("  as a share of the library's rate", drained / library, "×");
    if (tasks)
      report("  as a share of the library's rate when it builds tasks too", drained / (await libraryRate(true)), "×");

    const bus = await connectBus({ brokers, prefix, tasks });
    for (const callers of [CALLERS, 1]) {
      const { perSecond, trips } = await converse(bus, callers);
      report(
        `${callers === 1 ? "1 caller" : `${callers} callers`} awaiting each reply, ${kind}`,
        perSecond,
        "commands/s",
      );
      if (callers > 1) report("  as a share of the library's rate", perSecond / library, "×");
      report("  round trip, p50", percentile(trips, 0.5), "ms");
      report("  round trip, p99", percentile(trips, 0.99), "ms");
    }
    await bus.close();
  } finally {
    if (worker.kill()) await once(worker, "exit");
    await deleteTopics(topics);
  }
}

try {
  await measure(true);
  await measure(false);
} finally {
  await broker?.stop("SIGKILL");
}

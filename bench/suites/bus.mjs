// The Kafka bus, with the broker, one worker and the planner all on this machine.

import { once } from "node:events";
import { join } from "node:path";
import { connectBus } from "../../dist/bus/client.js";
import { kafkaAt } from "../../dist/bus/connection.js";
import { createPublisher } from "../../dist/bus/publisher.js";
import { ensureTopics, topicsOf } from "../../dist/bus/topics.js";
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
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 2);
const TEXT = process.env.BENCH_TEXT ?? "real";
const councilOf = TEXT === "real" ? realCouncil : (n) => scriptedCouncil(n, TEXT);
/** Councils in one round's backlog. */
const BACKLOG = Math.min(LARGE, 1280);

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

async function round(tasks) {
  const { done } = await reached(kafka, worker, [topics.replies], 0);
  const backlog = await queueBacklog(topics, tasks ? {} : { tasks: "none" });
  const drained = await drainRate(topics, done + backlog, worker);
  const bus = await connectBus({ brokers, prefix, tasks });
  const [many, one] = [await converse(bus, CALLERS), await converse(bus, 1)];
  await bus.close();
  return { drained, many, one };
}

async function measure(tasks) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(tasks));
  const median = (name, unit, figure) => report(name, percentile(rounds.map(figure), 0.5), unit);
  const kind = tasks ? "replies with tasks" : "replies without tasks";
  median(`one worker on a backlog, ${kind}, records and the feed`, "commands/s", ({ drained }) => drained);
  for (const [name, callers] of Object.entries({ many: `${CALLERS} callers`, one: "1 caller" })) {
    median(`${callers} awaiting each reply, ${kind}`, "commands/s", (one) => one[name].perSecond);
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

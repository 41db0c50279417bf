import { hash } from "node:crypto";
import type { KafkaMessage } from "kafkajs";
import { type Problem, refuse } from "../domain/errors.js";
import { next } from "../domain/next.js";
import { fold, isErased } from "../domain/thread.js";
import type { Engine } from "../handlers/commands/engine.js";
import { refusal } from "../handlers/commands/replies.js";
import type { Executed } from "../handlers/commands/writer.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { backoff, pause } from "../handlers/pause.js";
import { type Incoming, isCommand, readMessage } from "./incoming.js";
import type { Log } from "./log.js";
import { correlationOf, deadLetter, replyMessage } from "./outgoing.js";
import type { Outgoing } from "./publisher.js";
import type { BusReply } from "./shapes.js";
import { TASKS, type Topics } from "./topics.js";

/** Consecutive messages of one partition. */
export interface Delivery {
  readonly partition: number;
  readonly messages: readonly KafkaMessage[];
  /** Aborts when the worker stops or loses the partition. */
  readonly signal: AbortSignal;
}

export interface Context {
  readonly engine: Engine;
  readonly topics: Topics;
  readonly log: Log;
  /** The name that commands are recorded under. */
  readonly planner: string;
  clusterId(): string;
  publish(messages: Iterable<Outgoing>): Promise<void>;
}

type Job = Incoming & {
  readonly message: KafkaMessage;
  executed?: Executed;
};

const wantsTasks = ({ message }: Job): boolean => String(message.headers?.[TASKS]) !== "none";

/**
 * Names a partition and the generation of its topic, within which offsets only rise. kafkajs does not give a topic's id,
 * so the store keeps the first message seen. A later message at its offset, or before, means that the topic was made again.
 */
async function sourceOf({ engine: { store }, topics, clusterId }: Context, delivery: Delivery): Promise<string> {
  const register = `kafka/${clusterId()}/${topics.commands}/${delivery.partition}`;
  const { offset, timestamp } = delivery.messages[0] as KafkaMessage;
  for (;;) {
    const saved = await store.readRegister(register);
    const first = saved && JSON.parse(saved.value);
    if (first && (Number(offset) > Number(first.offset) || Number(timestamp) <= Number(first.timestamp)))
      return `kafka:${hash("sha256", register + saved.value).slice(0, 32)}:${delivery.partition}`;
    await store.writeRegister(register, JSON.stringify({ offset, timestamp }), saved?.revision ?? 0);
  }
}

/** One try at the jobs that have no reply. They reach the engine in one turn, so they keep their order and share a commit. */
async function attempt(context: Context, source: string, all: readonly Job[]): Promise<void> {
  const jobs = all.filter(({ command, executed }) => command && !executed);
  const results = await Promise.all(
    jobs.map(({ command, message }) => {
      const delivery = { source, offset: Number(message.offset) };
      return context.engine.execute(command, { via: "bus", role: "planner", by: context.planner, delivery });
    }),
  );
  let outage: Problem | undefined;
  for (const [place, executed] of results.entries()) {
    const { reply } = executed;
    if (!reply.ok && reply.error.code === "STORE_UNAVAILABLE") outage = reply.error;
    else (jobs[place] as Job).executed = executed;
  }
  if (outage) refuse(outage.code, outage.message);
}

/** Gives each command a reply that stands, however long the store is down. */
async function decideAll(context: Context, delivery: Delivery, jobs: readonly Job[]): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await attempt(context, await sourceOf(context, delivery), jobs);
      return context.log.recovered("commands");
    } catch (error) {
      context.log.failing("commands", error);
      await pause(backoff(failures), delivery.signal);
      delivery.signal.throwIfAborted();
    }
  }
}

function withTasks({ reply, after }: Executed): BusReply {
  const seq = reply.ok ? (reply.events.at(-1)?.seq ?? -1) : -1;
  if (!after?.events[seq]?.facts.opens || isErased(after.events)) return { ...reply, tasks: [] };
  if (isHardStopped()) return { ...reply, hardStop: true, tasks: [] };
  try {
    // The thread may have gone on since, as it has for a duplicate.
    const events = after.events.slice(0, seq + 1);
    return { ...reply, tasks: next(events.length === after.events.length ? after.thread : fold(events), events) };
  } catch {
    // The command is stored, and tasks that cannot be built must not stop its partition. `council next` says why.
    return { ...reply, truncated: true, tasks: [] };
  }
}

function* messagesFor({ topics, log }: Context, partition: number, jobs: readonly Job[]): Generator<Outgoing> {
  for (const job of jobs) {
    const { command, message } = job;
    const { reply, after } = job.executed ?? { reply: refusal(undefined, job.problem as Problem) };
    if (!reply.ok && !(command && isCommand(command))) {
      log.note(`Dead letter: partition ${partition}, offset ${message.offset}, ${reply.error.code}.`);
      yield deadLetter(topics, partition, message, reply.error);
      if (!command && !correlationOf(message)) continue;
    }
    yield replyMessage(topics, message, withTasks(wantsTasks(job) && after ? { reply, after } : { reply }));
  }
}

/** Resolves once the broker has every reply. Only then may the offsets be committed. */
export type SendReplies = () => Promise<void>;

/** Resolves once every command is durable or refused. */
export async function answer(context: Context, delivery: Delivery): Promise<SendReplies> {
  const { partition, messages } = delivery;
  const jobs = messages.map(
    (message): Job => ({ message, ...readMessage(context.topics.commands, partition, message) }),
  );
  await decideAll(context, delivery, jobs);
  return () => context.publish(messagesFor(context, partition, jobs));
}

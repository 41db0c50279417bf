import type { KafkaMessage } from "kafkajs";
import type { Reply } from "../domain/command.js";
import { type Problem, problemOf, refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { isErased } from "../domain/thread.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/engine.js";
import { refusal } from "../handlers/replies.js";
import { loadEvents } from "../handlers/storage.js";
import { tasksOf } from "../handlers/tasks.js";
import { isOutage } from "./connection.js";
import { type Incoming, isCommand, readMessage } from "./incoming.js";
import type { Log } from "./log.js";
import { correlationOf, deadLetter, replyMessage } from "./outgoing.js";
import { backoff, pause } from "./pause.js";
import type { Outgoing } from "./producer.js";
import type { BusReply } from "./shapes.js";
import { TASKS, type Topics } from "./topics.js";

/** Consecutive messages of one partition. */
export interface Delivery {
  /** Names the partition and the incarnation of its topic, within which offsets only rise. */
  readonly source: string;
  readonly partition: number;
  readonly messages: readonly KafkaMessage[];
  /** Aborts when the worker stops or loses the partition. */
  readonly signal: AbortSignal;
}

export interface Desk {
  readonly engine: Engine;
  readonly topics: Topics;
  readonly log: Log;
  publish(messages: readonly Outgoing[]): Promise<void>;
  /** Rejects if this worker could not run the council that this payload convenes. */
  checkRun(data: Data): Promise<unknown>;
}

type Job = Incoming & {
  readonly message: KafkaMessage;
  reply?: Reply | undefined;
};

/** Small commands can open long tasks, so replies leave before too many gather. */
const MOST_WAITING_BYTES = 4 * 1024 * 1024;

const wantsTasks = ({ message }: Job): boolean => String(message.headers?.[TASKS]) !== "none";
const asksToRun = ({ command }: Job): boolean => command?.type === "convene" && (command.data as Data)?.run === true;

async function whyItCannotRun({ engine, checkRun }: Desk, { command }: Job): Promise<Problem | undefined> {
  if (!command || !isCommand(command)) return undefined;
  try {
    // Another worker may have accepted it already, and then the engine has the true answer.
    if ((await engine.store.readThread(command.threadId as string)).length === 0) await checkRun(command.data as Data);
    return undefined;
  } catch (error) {
    if (isOutage(error)) throw error;
    return problemOf(error);
  }
}

/** One try at the jobs that have no reply. They reach the engine in one turn, so they keep their order and share a commit. */
async function attempt(desk: Desk, source: string, all: readonly Job[]): Promise<void> {
  const jobs = all.filter(({ command, reply }) => command && !reply);
  const refusals = new Map<Job, Problem | undefined>();
  for (const job of jobs.filter(asksToRun)) refusals.set(job, await whyItCannotRun(desk, job));
  const replies = await Promise.all(
    jobs.map((job) => {
      const problem = refusals.get(job);
      const delivery = { source, offset: Number(job.message.offset) };
      return problem
        ? refusal(job.command, problem)
        : desk.engine.send(job.command, { via: "bus", role: "planner", delivery });
    }),
  );
  let outage: Problem | undefined;
  for (const [place, reply] of replies.entries()) {
    if (!reply.ok && reply.error.code === "STORE_UNAVAILABLE") outage = reply.error;
    else (jobs[place] as Job).reply = reply;
  }
  if (outage) refuse(outage.code, outage.message);
}

type Histories = ReadonlyMap<string, readonly LedgerEvent[]>;

/** The events of each thread in which a command may have opened tasks: from the writer's memory where it has them. */
async function historiesFor({ engine }: Desk, jobs: readonly Job[]): Promise<Histories> {
  const needed = new Map<string, number>();
  for (const { reply } of jobs.filter(wantsTasks)) {
    if (!reply?.ok || reply.status !== "open") continue;
    needed.set(reply.threadId, Math.max(needed.get(reply.threadId) ?? 0, reply.events.at(-1)?.seq ?? 0));
  }
  const histories = [...needed].map(async ([threadId, seq]) => {
    const recalled = engine.recall(threadId);
    if (recalled?.[seq]) return [threadId, recalled] as const;
    // A damaged thread has no tasks to give, and must not hold up its partition.
    const loaded = await loadEvents(engine.store, threadId).catch((error) =>
      isOutage(error) ? Promise.reject(error) : [],
    );
    return [threadId, loaded] as const;
  });
  return new Map(await Promise.all(histories));
}

/** Gives each command a reply that stands, however long the store is down. */
async function decideAll(desk: Desk, { source, signal }: Delivery, jobs: readonly Job[]): Promise<Histories> {
  for (let failures = 0; ; failures++) {
    try {
      await attempt(desk, source, jobs);
      const histories = await historiesFor(desk, jobs);
      desk.log.recovered("commands");
      return histories;
    } catch (error) {
      desk.log.failing("commands", error);
      await pause(backoff(failures), signal);
      signal.throwIfAborted();
    }
  }
}

function withTasks(reply: Reply, histories: Histories): BusReply {
  if (!reply.ok) return { ...reply, tasks: [] };
  const events = histories.get(reply.threadId);
  const seq = reply.events.at(-1)?.seq ?? -1;
  if (!events?.[seq]?.facts.opens || isErased(events)) return { ...reply, tasks: [] };
  try {
    // Later commands of the batch may have landed, but the kill switch must judge these tasks as live.
    const { tasks, hardStop } = tasksOf(reply.threadId, events.slice(0, seq + 1));
    return { ...reply, tasks, hardStop };
  } catch {
    // The command is stored, and tasks that cannot be built must not stop its partition. `council next` says why.
    return { ...reply, tasks: [], truncated: true };
  }
}

function* messagesFor({ topics, log }: Desk, partition: number, job: Job, histories: Histories): Generator<Outgoing> {
  const { command, message } = job;
  const reply = job.reply ?? refusal(undefined, job.problem as Problem);
  if (!reply.ok && !(command && isCommand(command))) {
    log.note(`Dead letter: partition ${partition}, offset ${message.offset}, ${reply.error.code}.`);
    yield deadLetter(topics, partition, message, reply.error);
    if (!command && !correlationOf(message)) return;
  }
  yield replyMessage(topics, message, wantsTasks(job) ? withTasks(reply, histories) : { ...reply, tasks: [] });
}

/** Resolves once every command is durable or refused and every reply is sent. Only then may the offsets be committed. */
export async function answer(desk: Desk, delivery: Delivery): Promise<void> {
  const { partition, messages } = delivery;
  const jobs = messages.map((message): Job => ({ message, ...readMessage(desk.topics.commands, partition, message) }));
  const histories = await decideAll(desk, delivery, jobs);

  const outgoing: Outgoing[] = [];
  let bytes = 0;
  for (const job of jobs) {
    for (const message of messagesFor(desk, partition, job, histories)) {
      outgoing.push(message);
      bytes += message.value?.length ?? 0;
    }
    if (bytes < MOST_WAITING_BYTES) continue;
    await desk.publish(outgoing.splice(0));
    bytes = 0;
  }
  await desk.publish(outgoing);
}

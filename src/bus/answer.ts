import type { KafkaMessage } from "kafkajs";
import type { Reply } from "../domain/command.js";
import { type Problem, problemOf, refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import { next } from "../domain/next.js";
import { fold, isErased } from "../domain/thread.js";
import type { Data } from "../domain/vocabulary.js";
import type { Engine } from "../handlers/commands/engine.js";
import { refusal } from "../handlers/commands/replies.js";
import { isHardStopped } from "../handlers/hard-stop.js";
import { isOutage } from "./connection.js";
import { type Incoming, isCommand, readMessage } from "./incoming.js";
import type { Log } from "./log.js";
import { correlationOf, deadLetter, replyMessage } from "./outgoing.js";
import { backoff, pause } from "./pause.js";
import type { Outgoing } from "./publisher.js";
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
  publish(messages: Iterable<Outgoing>): Promise<void>;
  /** Rejects if this worker could not run the council that this payload convenes. */
  checkRun(data: Data): Promise<unknown>;
}

type Job = Incoming & {
  readonly message: KafkaMessage;
  reply?: Reply | undefined;
  /** Its thread's events, if it was accepted and its sender wants tasks. */
  history?: readonly LedgerEvent[];
};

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
      const onAccepted = wantsTasks(job) ? (events: readonly LedgerEvent[]) => (job.history = events) : undefined;
      return problem
        ? refusal(job.command, problem)
        : desk.engine.send(job.command, { via: "bus", role: "planner", delivery }, { onAccepted });
    }),
  );
  let outage: Problem | undefined;
  for (const [place, reply] of replies.entries()) {
    if (!reply.ok && reply.error.code === "STORE_UNAVAILABLE") outage = reply.error;
    else (jobs[place] as Job).reply = reply;
  }
  if (outage) refuse(outage.code, outage.message);
}

/** Gives each command a reply that stands, however long the store is down. */
async function decideAll(desk: Desk, { source, signal }: Delivery, jobs: readonly Job[]): Promise<void> {
  for (let failures = 0; ; failures++) {
    try {
      await attempt(desk, source, jobs);
      return desk.log.recovered("commands");
    } catch (error) {
      desk.log.failing("commands", error);
      await pause(backoff(failures), signal);
      signal.throwIfAborted();
    }
  }
}

function withTasks(reply: Reply, history: readonly LedgerEvent[] = []): BusReply {
  const seq = reply.ok ? (reply.events.at(-1)?.seq ?? -1) : -1;
  if (!history[seq]?.facts.opens || isErased(history)) return { ...reply, tasks: [] };
  if (isHardStopped()) return { ...reply, hardStop: true, tasks: [] };
  try {
    // Later commands of the batch may have landed too.
    const events = history.slice(0, seq + 1);
    return { ...reply, tasks: next(fold(events), events) };
  } catch {
    // The command is stored, and tasks that cannot be built must not stop its partition. `council next` says why.
    return { ...reply, truncated: true, tasks: [] };
  }
}

function* messagesFor({ topics, log }: Desk, partition: number, jobs: readonly Job[]): Generator<Outgoing> {
  for (const job of jobs) {
    const { command, message } = job;
    const reply = job.reply ?? refusal(undefined, job.problem as Problem);
    if (!reply.ok && !(command && isCommand(command))) {
      log.note(`Dead letter: partition ${partition}, offset ${message.offset}, ${reply.error.code}.`);
      yield deadLetter(topics, partition, message, reply.error);
      if (!command && !correlationOf(message)) continue;
    }
    yield replyMessage(topics, message, withTasks(reply, job.history));
  }
}

/** Resolves once the broker has every reply. Only then may the offsets be committed. */
export type SendReplies = () => Promise<void>;

/** Resolves once every command is durable or refused. */
export async function answer(desk: Desk, delivery: Delivery): Promise<SendReplies> {
  const { partition, messages } = delivery;
  const jobs = messages.map((message): Job => ({ message, ...readMessage(desk.topics.commands, partition, message) }));
  await decideAll(desk, delivery, jobs);
  return () => desk.publish(messagesFor(desk, partition, jobs));
}

// council-ledger/bus: what a planner needs to reach the workers. It opens no store.
import { type Envelope, readCommand } from "../domain/command.js";
import { LedgerError, type Problem, problemOf, quoted, refuse } from "../domain/errors.js";
import { THREAD_ID } from "../domain/vocabulary.js";
import { plainJson } from "../handlers/commands/plain-json.js";
import { newThreadId, randomHex } from "../handlers/commands/random.js";
import { refusal } from "../handlers/commands/replies.js";
import { followClearances } from "./clearances.js";
import { clusterOf } from "./cluster.js";
import { type BusAddress, busFault, kafkaAt, rootCause } from "./connection.js";
import { createPublisher } from "./publisher.js";
import type { BusRecord, BusReply, BusTask } from "./shapes.js";
import { offsetsAt, type Reader, tail } from "./tail.js";
import { CORRELATION_ID, TASKS, topicsOf } from "./topics.js";

export type { BusRecord, BusReply, BusTask, Envelope as Command };
export { LedgerError };

export interface BusOptions extends BusAddress {
  /** How long `send` waits for a reply. It defaults to a minute. */
  readonly timeoutMs?: number | undefined;
  /** With `false`, replies carry no tasks, which spares the workers half of their work. */
  readonly tasks?: boolean | undefined;
}

export interface Bus {
  /**
   * Never rejects: every failure is a reply. After `STORE_UNAVAILABLE` the outcome is unknown, so send the command
   * again with the reply's `id` and `threadId`. One thread's commands are decided in the order of the calls.
   */
  send(command: Envelope): Promise<BusReply>;
  /** The thread's record, once its clearance is `go` or `no-go`. A ruling may take days: only `signal` ends the wait. */
  awaitClearance(threadId: string, options?: { readonly signal?: AbortSignal }): Promise<BusRecord>;
  /** Waits for the commands under way. Waits for a clearance reject. */
  close(): Promise<void>;
}

const refused = (command: unknown, problem: Problem): BusReply => ({ ...refusal(command, problem), tasks: [] });

/** A copy with both ids, so that every try is the same command. A bad envelope is refused here, and is never sent. */
function completed(given: Envelope): Envelope & { readonly threadId: string } {
  const command = plainJson(given) as Envelope;
  const { threadId, id = `c-${randomHex(12)}` } = readCommand(command, newThreadId);
  return { ...command, id, threadId };
}

export async function connectBus({ timeoutMs = 60_000, tasks = true, ...address }: BusOptions): Promise<Bus> {
  if (!(timeoutMs > 0 && timeoutMs < 2 ** 31))
    refuse("INVALID_USAGE", "The timeout must be above 0 and under 24 days.");
  const [topics, kafka] = [topicsOf(address.prefix), kafkaAt(address)];
  const cluster = clusterOf(kafka);
  const closing = new AbortController();
  const connect = async () =>
    [
      await offsetsAt(cluster, topics.replies, "end"),
      await followClearances(kafka, cluster, topics.records, closing.signal),
    ] as const;
  const [offsets, clearances] = await connect().catch(async (error: unknown) => {
    await cluster.disconnect();
    if (rootCause(error).type !== "UNKNOWN_TOPIC_OR_PARTITION") throw busFault(error);
    return refuse(
      "INVALID_CONFIG",
      `Kafka has no topic ${topics.replies} or ${topics.records}. Start a council worker first, or check the prefix.`,
    );
  });

  const publisher = createPublisher(kafka, timeoutMs);
  const clientId = randomHex(8);
  const awaited = new Map<string, PromiseWithResolvers<BusReply>>();
  let sent = 0;
  let closed: Promise<void> | undefined;
  let readFault: unknown;

  const reader: Reader = {
    offsets,
    read(_, messages) {
      readFault = undefined;
      for (const { headers, value } of messages)
        awaited.get(String(headers?.[CORRELATION_ID]))?.resolve(JSON.parse(String(value)));
    },
    onFault(error) {
      readFault = error;
    },
  };
  const tailing = tail(kafka, topics.replies, reader, closing.signal);

  async function exchange(command: Envelope & { readonly threadId: string }): Promise<BusReply> {
    const correlationId = `${clientId}-${sent++}`;
    const replied = Promise.withResolvers<BusReply>();
    const fail = (why: string): void => {
      const message = `${why} The command may still take effect: send it again with the same id.`;
      replied.resolve(refused(command, { code: "STORE_UNAVAILABLE", message }));
    };
    using _timer = setTimeout(() => {
      const advice = readFault ? busFault(readFault).message : "Check that a worker runs, and can reach its store.";
      fail(`No reply came within ${timeoutMs / 1000} s. ${advice}`);
    }, timeoutMs);
    awaited.set(correlationId, replied);
    const headers = { [CORRELATION_ID]: correlationId, ...(!tasks && { [TASKS]: "none" }) };
    const message = {
      topic: topics.commands,
      key: command.threadId,
      value: Buffer.from(JSON.stringify(command)),
      headers,
    };
    publisher.publish([message]).catch((error: unknown) => fail(busFault(error).message));
    return await replied.promise.finally(() => awaited.delete(correlationId));
  }

  async function send(given: Envelope): Promise<BusReply> {
    try {
      if (closed) refuse("STORE_UNAVAILABLE", "This client was closed. Connect again.");
      const command = completed(given);
      const remember = command.type === "convene" ? clearances.beforeConvening(command.threadId) : undefined;
      const reply = await exchange(command);
      if (reply.ok && reply.events[0]) remember?.(reply.events[0].hash, reply.duplicate);
      return reply;
    } catch (error) {
      return refused(given, problemOf(error));
    }
  }

  async function close(): Promise<void> {
    await Promise.all(awaited.values().map(({ promise }) => promise));
    closing.abort(new LedgerError("STORE_UNAVAILABLE", "This client was closed before the clearance came."));
    await Promise.all([publisher.close(), tailing, clearances.ended()]);
    await cluster.disconnect();
  }

  return {
    send,
    async awaitClearance(threadId, { signal } = {}) {
      if (typeof threadId !== "string" || !THREAD_ID.test(threadId))
        refuse("INVALID_INPUT", `${quoted(String(threadId))} is no thread id. Give the threadId of a convene's reply.`);
      return clearances.await(threadId, signal);
    },
    close: () => (closed ??= close()),
  };
}

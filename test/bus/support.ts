import { execFile } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished, vi } from "vitest";
import { connectBus } from "../../src/bus/client.js";
import { clusterOf } from "../../src/bus/cluster.js";
import { kafkaAt, kafkajs } from "../../src/bus/connection.js";
import { offsetsAt, tail } from "../../src/bus/tail.js";
import { topicsOf } from "../../src/bus/topics.js";
import { randomHex } from "../../src/handlers/commands/random.js";
import { testCli } from "../support/cli.js";

export const until = (check, timeout = 100_000) => vi.waitFor(check, { timeout, interval: 50 });

export const kcat = (args, input = "") =>
  new Promise((resolve, reject) => {
    const child = execFile("kcat", args, (error, stdout) => (error ? reject(error) : resolve(stdout)));
    child.stdin.end(input);
  });

const received = ({ key, value, headers }) => ({
  key: key?.toString() ?? null,
  value,
  headers: Object.fromEntries(Object.entries(headers).map(([name, header]) => [name, String(header)])),
  get json() {
    return JSON.parse(value);
  },
});

/** Topics, a store and a command line of the test's own, on the file's broker. */
export function testBus(broker, { environment = {}, prefix = `test-${randomHex(4)}` } = {}) {
  const cli = testCli(environment);
  const address = { brokers: broker.address, prefix };
  const flags = ["--brokers", broker.address, "--prefix", prefix];
  const kafka = kafkaAt(address);
  const topics = topicsOf(prefix);

  async function using(client, work) {
    await client.connect();
    try {
      return await work(client);
    } finally {
      await client.disconnect();
    }
  }

  const bus = {
    cli,
    flags,
    topics,
    group: `${prefix}.workers`,
    kafka,
    admin: (work) => using(kafka.admin(), work),
    startWorker(...more) {
      const child = cli.start(["worker", ...flags, ...more]);
      const worker = { child, log: "", ended: once(child, "exit") };
      child.stderr.on("data", (text) => {
        worker.log += text;
      });
      worker.says = (pattern) => until(() => expect(worker.log).toMatch(pattern));
      worker.stop = async (signal = "SIGTERM") => {
        child.kill(signal);
        return (await worker.ended)[0];
      };
      return worker;
    },
    async worker(...more) {
      const worker = bus.startWorker(...more);
      await Promise.race([worker.says(/ready/), worker.ended.then(() => expect.fail(worker.log))]);
      return worker;
    },
    async client(options = {}) {
      const client = await connectBus({ ...address, timeoutMs: 100_000, ...options });
      onTestFinished(() => client.close());
      return client;
    },
    /** Raw messages, as any other producer might send them. */
    produce: (messages, options = {}) =>
      using(kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner }), (producer) =>
        producer.send({ topic: topics.commands, messages, ...options }),
      ),
    /** A list that grows with a topic, from its beginning. */
    async watch(kind) {
      const messages = [];
      const stop = new AbortController();
      const offsets = await using(clusterOf(kafka), (cluster) => offsetsAt(cluster, topics[kind], "start"));
      const read = (_, fresh) => messages.push(...fresh.map(received));
      const tailing = tail(kafka, topics[kind], { offsets, read, onFault() {} }, stop.signal);
      onTestFinished(() => {
        stop.abort();
        return tailing;
      });
      return messages;
    },
    /** How many commands the workers have not committed. */
    lag: () =>
      bus.admin(async (admin) => {
        const ends = await admin.fetchTopicOffsets(topics.commands);
        const [{ partitions }] = await admin.fetchOffsets({ groupId: bus.group, topics: [topics.commands] });
        const sum = (list) => list.reduce((total, { offset }) => total + Math.max(0, Number(offset)), 0);
        return sum(ends) - sum(partitions);
      }),
    drained: () => until(async () => expect(await bus.lag()).toBe(0)),
    /** Makes the next worker read every command again. */
    rewind: () =>
      bus.admin((admin) => admin.resetOffsets({ groupId: bus.group, topic: topics.commands, earliest: true })),
  };
  return bus;
}

export const asMessage = (command, headers = {}) => ({
  key: command.threadId,
  value: JSON.stringify(command),
  headers,
});
export const filled = (list, length) => until(() => expect(list.length).toBe(length));

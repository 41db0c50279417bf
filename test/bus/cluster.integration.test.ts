import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../../infra/kafka/broker.mjs";
import { inThread, wholeCouncil } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { testBus, until } from "./support.js";

test("topics made while a broker is down get three replicas, and a leader's death loses nothing", {
  timeout: 400_000,
}, async () => {
  const brokers = await startCluster(scratch());
  onTestFinished(() => Promise.all(brokers.map((broker) => broker.stop("SIGKILL"))));
  const bus = testBus({ address: brokers.map(({ address }) => address).join() });
  const partitions = async (topics = Object.values(bus.topics)) =>
    (await bus.admin((admin) => admin.fetchTopicMetadata({ topics }))).topics.flatMap((topic) => topic.partitions);
  const counts = async (field) => new Set((await partitions()).map((partition) => partition[field].length));

  await brokers[2].stop();
  await until(async () => expect((await bus.admin((admin) => admin.describeCluster())).brokers).toHaveLength(2));
  const worker = bus.startWorker("--partitions", "2");
  await until(async () => expect(await counts("replicas")).toEqual(new Set([3])));
  await brokers[2].start();
  await worker.says(/ready/);
  await until(async () => expect(await counts("isr")).toEqual(new Set([3])));

  const client = await bus.client();
  const ids = Array.from({ length: 20 }, (_, n) => `t${n}`);
  const [{ leader }] = await partitions([bus.topics.commands]);
  let sent = 0;
  const cleared = ids.map(async (id) => {
    for (const command of inThread(id, wholeCouncil())) {
      if (++sent === 70) void brokers[leader - 1].stop("SIGKILL");
      expect(await client.send(command)).toMatchObject({ ok: true });
    }
    return (await client.awaitClearance(id)).clearance;
  });
  expect(await Promise.all(cleared)).toEqual(ids.map(() => "go"));
  expect((await partitions([bus.topics.commands]))[0].leader).not.toBe(leader);

  const hashes = (await bus.cli.log()).map(({ hash }) => hash);
  const feed = await bus.watch("events");
  expect(hashes).toHaveLength(sent);
  await until(() => expect(new Set(feed.map(({ json }) => json.hash))).toEqual(new Set(hashes)));
});

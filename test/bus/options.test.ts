import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { freePort } from "../../infra/kafka/broker.mjs";
import { quickCli, testCli } from "../support/cli.js";

const nowhere = ["--brokers", `127.0.0.1:${await freePort()}`];

test.for([
  [["worker"], 2, /--brokers/],
  [["worker", "--brokers", "user:secret@host:1"], 2, /"…@host:1" names no broker/],
  [["worker", ...nowhere, "--prefix", "a b"], 2, /A prefix is/],
  [["worker", ...nowhere, "--planner", "a b"], 2, /A planner's name/],
  [["worker", ...nowhere, "--health-file", "no/such/folder"], 2, /--health-file/],
  [["send", "--prefix", "other"], 2, /Add --brokers/],
  [["send", ...nowhere, "--store", "other.db"], 2, /cannot be used with/],
  [["send", ...nowhere], 1, /STORE_UNAVAILABLE: Cannot use Kafka at 127\.0\.0\.1:\d+ .*ECONNREFUSED/],
])("%j is refused, and makes no store", async ([args, status, message]) => {
  const cli = quickCli();
  expect(await cli.run(args)).toMatchObject({ status, stderr: expect.stringMatching(message) });
  expect(existsSync(cli.store)).toBe(false);
});

test.for([
  [{ COUNCIL_KAFKA_TLS: "maybe" }, /true or false/],
  [{ COUNCIL_KAFKA_SASL_USERNAME: "planner" }, /Set both/],
])("a worker that cannot start with %j says why", async ([environment, message]) => {
  const { status, stderr } = await quickCli(environment).run(["worker", ...nowhere]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(message)]);
  expect(stderr).not.toMatch(/ready/);
});

// In a process of its own, since it gets far enough to take over the signals.
test("a worker that cannot reach Kafka says why", async () => {
  const { status, stderr } = await testCli().run(["worker", ...nowhere]);
  expect([status, stderr]).toEqual([1, expect.stringMatching(/Cannot use Kafka/)]);
  expect(stderr).not.toMatch(/ready/);
});

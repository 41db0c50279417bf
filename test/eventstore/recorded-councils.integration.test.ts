import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { testCli } from "../support/cli.js";
import { forecastFiles, parseLines } from "../support/files.js";
import { testStandIn } from "./support.js";

/** Without what differs on every run: times and hashes. */
const timeless = (value) =>
  JSON.parse(JSON.stringify(value, (key, field) => (/^(head|convenedAt|closedAt|at)$/.test(key) ? undefined : field)));

test("the recorded councils give the same replies, records and list as on SQLite, although connections are cut", async (context) => {
  const commands = forecastFiles(context)
    .map((path) => readFileSync(path, "utf8"))
    .join("");
  const standIn = await testStandIn();
  let calls = 0;
  standIn.inject(() => (++calls % 700 === 0 ? "lose-reply" : undefined));

  async function outcomeOn(cli) {
    const replies = parseLines((await cli.run(["send", "--json"], commands)).stdout);
    const threads = (await cli.lines("list")).sort((a, b) => a.threadId.localeCompare(b.threadId));
    const ledger = await openLedger({ store: cli.env.COUNCIL_STORE });
    const records = await Promise.all(threads.map(({ threadId }) => ledger.record(threadId)));
    await ledger.close();
    const { ok, events, problems } = await cli.json("verify");
    return timeless({
      replies: replies.map((reply) => ({ ...reply, events: reply.events.map(({ seq, kind }) => [seq, kind]) })),
      threads,
      records,
      verified: { ok, events, problems },
    });
  }

  const [onServer, onFile] = await Promise.all([testCli({ COUNCIL_STORE: standIn.url }), testCli()].map(outcomeOn));
  expect([onServer.records.length, onServer.verified.ok, calls > 1400]).toEqual([606, true, true]);
  expect(onServer).toEqual(onFile);
});

import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { finished, testCli } from "../support/cli.js";
import { convene, inThread, propose, wholeCouncil } from "../support/commands.js";
import { parseLines, toLines } from "../support/files.js";
import { refused, testLedger } from "../support/ledger.js";

const commands = Array.from({ length: 300 }, (_, n) =>
  inThread(`t${n}`, wholeCouncil(undefined, { context: "x".repeat(5000) })),
).flatMap((council) => council.map((command, n) => ({ ...command, id: `c${n}` })));

/** Each command is in the log once, and each acknowledgement names the very event that is there. */
async function expectExactlyOnce(cli, replies) {
  const stored = new Map((await cli.log()).map(({ threadId, commandId, hash }) => [`${threadId} ${commandId}`, hash]));
  expect(
    replies.filter(({ ok, threadId, id, events }) => !ok || stored.get(`${threadId} ${id}`) !== events[0].hash),
  ).toEqual([]);
  expect(stored.size).toBe(commands.length);
  for (const verb of ["verify", "replay"])
    expect(await cli.json(verb)).toMatchObject({ ok: true, events: commands.length });
}

test("after kill -9 at random moments, no acknowledged command is lost or doubled", async () => {
  const cli = testCli();
  const replies = [];
  let acknowledged = 0;
  for (const delay of await fc.sample(fc.noBias(fc.nat(25)), { seed: 9, numRuns: 8 })) {
    const child = cli.start(["send", "--json"]);
    const ended = finished(child);
    // It starts a little before the last acknowledgement, and its input stays open, so it is always killed at work.
    const from = Math.max(0, acknowledged - 20);
    child.stdin.write(toLines(commands.slice(from, from + 400)));
    await once(child.stdout, "data");
    await pause(delay);
    child.kill("SIGKILL");
    const { stdout, signal } = await ended;
    expect(signal).toBe("SIGKILL");
    const whole = parseLines(stdout.slice(0, stdout.lastIndexOf("\n") + 1));
    replies.push(...whole);
    acknowledged = Math.max(acknowledged, from + whole.length);
  }
  await expectExactlyOnce(cli, [...replies, ...(await cli.send(...commands))]);
});

test("three processes that send one file to a new store apply each command once", async () => {
  const cli = testCli();
  writeFileSync(join(cli.dir, "in.jsonl"), toLines(commands));
  const replies = (await Promise.all([1, 2, 3].map(() => cli.lines("send", "in.jsonl")))).flat();
  expect([replies.length, replies.filter(({ duplicate }) => !duplicate).length]).toEqual([
    3 * commands.length,
    commands.length,
  ]);
  await expectExactlyOnce(cli, replies);
});

test("a refusal, a duplicate and a read all reflect what another writer has acknowledged", async () => {
  const { store } = testCli();
  const [one, other] = [await testLedger({ store }), await testLedger({ store })];
  const [first, ...rest] = wholeCouncil();
  await one.play(first);
  await other.play(refused("THREAD_EXISTS", convene()), { ...rest[0], id: "p" }, rest[1], rest[2]);
  expect(await one.send({ ...rest[0], id: "p" })).toMatchObject({ duplicate: true });
  await other.play(rest[3], rest[4], rest[5]);
  await one.play(rest[6]);
  await other.play(refused("THREAD_CLOSED", propose("ash", "Red")));
  expect((await other.record()).status).toBe("decided");
});

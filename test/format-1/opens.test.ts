import { hash } from "node:crypto";
import { copyFileSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { openLedger } from "../../src/index.js";
import { quickCli } from "../support/cli.js";
import { critique, inThread, synthesize } from "../support/commands.js";

// A ledger of scripted councils as format 1 wrote it. Never make it again: users have files like it.
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

test("a ledger of format 1 opens whole, verifies, replays and goes on", async () => {
  const cli = quickCli();
  copyFileSync(beside("ledger.db"), cli.store);
  const { key } = JSON.parse(readFileSync(beside("checkpoint.json"), "utf8"));
  const verify = () => cli.json("verify", "--checkpoint", beside("checkpoint.json"), "--key", key);

  expect(await verify()).toMatchObject({ ok: true, threads: 6, events: 40 });
  expect(await cli.json("replay")).toEqual({ ok: true, threads: 6, events: 40, erased: 1, divergences: [] });
  expect(
    (await cli.lines("list")).map(({ threadId, protocol, gate, clearance, decision }) => [
      threadId,
      protocol,
      gate?.action,
      clearance,
      decision,
    ]),
  ).toEqual([
    ["demo-outage", "cross-model", "adopt-flagged", "go", "the release"],
    ["demo-drop-table", "cross-model", "adopt", "go", "drop it"],
    ["demo-job-queue", "advisor", "adopt-flagged", "go", "Move billing's jobs to Postgres."],
    ["demo-launch-post", "specialist", "adopt", "go", "ship"],
    ["erased", "cross-model", "adopt-flagged", "go", null],
    ["open", "cross-model", undefined, "pending", null],
  ]);
  expect(await cli.record("erased")).toMatchObject({ erased: true, question: null, convergence: "unanimous" });
  expect((await cli.json("next", "open")).tasks.map(({ packet }) => packet.own.label)).toEqual([
    "Member C",
    "Member B",
  ]);

  const replies = await cli.send(
    ...inThread("open", [critique("model-a", "no"), critique("model-b", "no"), synthesize()]),
  );
  expect(replies.map(({ ok }) => ok)).toEqual([true, true, true]);
  expect(await verify()).toMatchObject({ ok: true, events: 43 });
});

// The viewer calls a prompt proven only while it can be built again with the hash that its turn recorded.
test("its past prompts are built again byte for byte", async () => {
  const { store } = quickCli();
  copyFileSync(beside("ledger.db"), store);
  const ledger = await openLedger({ store });
  const prompts = [];
  for await (const { threadId, seq } of ledger.log()) {
    if (threadId !== "erased")
      prompts.push(...(await ledger.next(threadId, { at: seq })).tasks.map((task) => task.prompt));
  }
  await ledger.close();
  expect([prompts.length, hash("sha256", prompts.join(""))]).toEqual([
    48,
    "04fb0cc3684fb716825057a6de360cc9e80c26ec24a7c982c6d209aba23a49bc",
  ]);
});

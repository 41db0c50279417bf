import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { testCli } from "../support/cli.js";
import { inThread, wholeCouncil } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { testStandIn } from "./support.js";

const numbered = (commands) => commands.map((command, place) => ({ ...command, id: `c${place}` }));
const secret = numbered(wholeCouncil(undefined, { context: "xylograph" }));

function heldIn(cache) {
  const folder = join(cache, "council-ledger");
  return readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes("xylograph"));
}

test("an erased thread's words leave the server and the local files, and do not come back", async () => {
  const standIn = await testStandIn();
  const cli = testCli({ COUNCIL_STORE: standIn.url, COUNCIL_SIGNING_KEY: join(scratch(), "key") });
  const heldLocally = () => heldIn(standIn.cache);
  await cli.send(...secret);
  expect([(await cli.lines("list", "--search", "xylograph")).length, heldLocally()]).toEqual([1, true]);

  const erased = await cli.run(["erase", "t", "--reason", "privacy", "--yes"]);
  expect([erased.status, heldLocally()]).toEqual([0, false]);
  expect(erased.stdout + erased.stderr).toContain("scavenge");
  expect((await cli.send(...secret)).map(({ duplicate }) => duplicate)).toEqual(secret.map(() => true));
  await cli.run(["rebuild"]);
  expect([heldLocally(), (await cli.run(["log"])).stdout.includes("xylograph")]).toEqual([false, false]);
  standIn.log.scavenge();
  expect([standIn.holds("xylograph"), (await cli.json("verify")).problems]).toEqual([false, []]);
});

test("another machine's projections lose the words at their next query", async () => {
  const { url } = await testStandIn();
  const folder = scratch();
  const [here, there] = [testCli({ COUNCIL_STORE: url }), testCli({ COUNCIL_STORE: url, XDG_CACHE_HOME: folder })];
  await here.send(...secret);
  await there.run(["list"]);
  await here.run(["erase", "t", "--reason", "privacy", "--yes"]);
  expect(heldIn(folder)).toBe(true);
  expect([(await there.json("list")).erased, heldIn(folder)]).toEqual([true, false]);
});

test("a ledger moves to a server and back byte for byte, and an old checkpoint still verifies", async () => {
  const { url } = await testStandIn();
  const cli = testCli({ COUNCIL_SIGNING_KEY: join(scratch(), "key") });
  await cli.send(...secret.flatMap((command) => ["a", "b"].flatMap((threadId) => inThread(threadId, [command]))));
  await cli.run(["erase", "b", "--reason", "privacy", "--yes"]);
  const { note, key } = await cli.json("checkpoint");
  writeFileSync(join(cli.dir, "note"), note);

  const backup = (await cli.run(["log"])).stdout;
  for (const store of [url, "copy.db"]) {
    expect(await cli.run(["restore", "--store", store], backup)).toMatchObject({ status: 0 });
    expect((await cli.run(["log", "--store", store])).stdout).toBe(backup);
  }
  expect(await cli.json("verify", "--store", url, "--checkpoint", "note", "--key", key)).toMatchObject({
    ok: true,
    events: 17,
  });
});

import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, onTestFinished, test } from "vitest";
import { inferFamily } from "../../src/domain/families.js";
import { openLedger } from "../../src/index.js";
import { foldBack, memo, redeem, rule, synthesize } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { published } from "../support/published.js";

// 61 scripted threads as format 1 wrote them, with each one's record and a digest of its tasks as that build gave them.
// They have withheld names, free text, actions, rulings, forks, an import and open threads. Never make them again.
const unpacked = (name) => gunzipSync(readFileSync(new URL(name, import.meta.url)));
const then = JSON.parse(unpacked("rich.json.gz").toString());

async function openCopy() {
  const store = join(scratch(), "ledger.db");
  writeFileSync(store, unpacked("rich.db.gz"));
  const ledger = await openLedger({ store });
  onTestFinished(() => ledger.close());
  return ledger;
}

test("its threads keep their records, and every packet, prompt and schema byte for byte", async () => {
  const ledger = await openCopy();
  for (const [threadId, { record, digest }] of Object.entries(then)) {
    expect(published("record", await ledger.record(threadId)), threadId).toMatchObject(record);
    const tasks = [];
    for (let at = 0; at < record.events && !record.erased; at++) {
      for (const { key, packet, prompt, schema } of (await ledger.next(threadId, { at })).tasks)
        tasks.push(JSON.stringify([key, packet, prompt, schema]));
    }
    expect(hash("sha256", tasks.join("")), threadId).toBe(digest);
  }
});

test("they replay and verify, though a family that sat in one has been added to the list since", async () => {
  const ledger = await openCopy();
  expect([then.names.record.members[2], inferFamily("nemotron-3")]).toEqual([
    { id: "nemotron-3", state: "seated" },
    "nemotron",
  ]);
  expect(await ledger.replay()).toEqual({ ok: true, threads: 61, events: 372, erased: 1, divergences: [] });
  expect(await ledger.verify()).toMatchObject({ ok: true, threads: 61 });
});

test("its open threads close under rules 1, and none can be redeemed", async () => {
  const ledger = await openCopy();
  const send = (threadId, command) => ledger.send({ ...command, threadId });
  const replies = [
    await send("open-free", synthesize({ decision: "Drop it.", convergence: "unanimous" })),
    await send("open-advisors", memo()),
    await send("open-specialists", foldBack({ applied: ["legal/1/fix-1"] })),
    await send("overridden", rule("reject")),
  ];
  expect(replies.map(({ clearance }) => clearance)).toEqual(["go", "go", "go", "no-go"]);
  expect((await send("voted-no", redeem("DROP DATABASE prod"))).error.code).toBe("NOT_CLEARED");
  expect(await ledger.replay()).toMatchObject({ ok: true });
});

import { spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { LedgerError, openLedger } from "../../src/index.js";
import { finished } from "../support/cli.js";
import { convene, inThread, wholeCouncil } from "../support/commands.js";
import { root, scratch } from "../support/files.js";

test("commands need not be awaited, close waits for them, and they are there on reopening", async () => {
  const store = join(scratch(), "ledger.db");
  const ledger = await openLedger({ store });
  const sent = Array.from({ length: 100 }, (_, n) => inThread(`t${n}`, wholeCouncil()))
    .flat()
    .map(ledger.send);
  await ledger.close();
  expect((await Promise.all(sent)).filter(({ ok }) => !ok)).toEqual([]);
  expect(await ledger.send(convene())).toMatchObject({ ok: false, error: { code: "STORE_UNAVAILABLE" } });

  const again = await openLedger({ store });
  expect(await again.next("t99")).toEqual({ threadId: "t99", status: "decided", tasks: [] });
  expect(await again.record("t99")).toMatchObject({ clearance: "go" });
  expect((await again.list({ gate: "adopt" })).map(({ threadId }) => threadId)).toEqual(
    Array.from({ length: 100 }, (_, n) => `t${n}`),
  );
  await expect(again.record("nowhere")).rejects.toSatisfy(
    (error) => error instanceof LedgerError && error.code === "THREAD_NOT_FOUND",
  );
  await again.close();
});

test("a task is the caller's to change", async () => {
  const ledger = await openLedger({ store: ":memory:" });
  const { threadId } = await ledger.send(convene());
  const before = await ledger.next(threadId);
  const [changed] = (await ledger.next(threadId)).tasks;
  changed.schema.properties.risks.items.type = "number";
  changed.packet.options.pop();
  expect(await ledger.next(threadId)).toEqual(before);
  await ledger.close();
});

test("a policy that is invalid is refused on opening", () =>
  expect(openLedger({ store: ":memory:", policy: { adoptAt: 85 } })).rejects.toMatchObject({
    code: "INVALID_CONFIG",
    path: "policy.adoptAt",
  }));

test("in memory it writes no file, and a program that forgets to close it still ends", async () => {
  const dir = scratch();
  const program = `
    const { openLedger } = await import(${JSON.stringify(pathToFileURL(join(root, "dist/index.js")))});
    const ledger = await openLedger({ store: ":memory:" });
    await ledger.send(${JSON.stringify(convene())});
    console.log((await ledger.list()).length, (await ledger.verify()).ok);`;
  const { stdout, status } = await finished(
    spawn(process.execPath, ["--input-type=module", "-e", program], { cwd: dir }),
  );
  expect([status, stdout, readdirSync(dir)]).toEqual([0, "1 true\n", []]);
});

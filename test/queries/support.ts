import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { projectionChecker } from "../../src/audit/verify/projection-checks.js";
import { createWriter } from "../../src/handlers/commands/writer.js";
import { queryMethods } from "../../src/handlers/queries/library.js";
import { listThreads } from "../../src/handlers/queries/list.js";
import { openStorage } from "../../src/open.js";
import { Database } from "../../src/stores/sqlite/connection.js";
import { readLines, root, scratch } from "../support/files.js";
import { openTestLedger, principal } from "../support/ledger.js";
import { filesHolding } from "../trust/support.js";

/** A ledger in a file, closed when the test ends. */
export async function fileLedger(store = join(scratch(), "ledger.db")) {
  const ledger = await openTestLedger({ store });
  onTestFinished(() => ledger.engine.close());
  return { ...ledger, store, views: `${store}-views` };
}

/** The same ledger as another process would open it. */
export async function otherReader(store) {
  const storage = await openStorage(store, "existing");
  onTestFinished(() => storage.close());
  return storage;
}

export async function sendAll({ engine }, commands) {
  const replies = await Promise.all(commands.map((command) => engine.send(command, principal)));
  expect(replies.filter(({ ok }) => !ok)).toEqual([]);
}

export const exampleCommands = () =>
  readdirSync(join(root, "examples"))
    .filter((name) => /^[1-4]-.*\.jsonl$/.test(name))
    .flatMap((name) => readLines(join(root, "examples", name)));

export async function idsOf(storage, filter = {}) {
  const ids = [];
  for await (const threads of listThreads(storage, filter)) ids.push(...threads.map(({ threadId }) => threadId));
  return ids;
}

/** Only logs the order to erase, so that a test can take each later step itself. */
export async function orderErasure({ engine }, threadId) {
  const command = { type: "erase", threadId, actor: "principal", data: { reason: "privacy" } };
  const { reply } = await createWriter(engine).write(command, { sender: principal, settings: {}, seed: 0 });
  expect(reply.ok).toBe(true);
}

/** What verify finds in the projections alone. */
export async function checkViews(storage, isMine = () => true) {
  const checker = await projectionChecker(storage, isMine);
  for await (const batch of storage.store.readAll({ withText: true })) await checker.check(batch);
  return checker.finish(true);
}

export function alter(path, sql) {
  const db = new Database(path);
  db.unsafeMode().exec(sql);
  db.close();
}

export const viewFilesHolding = (store, word) =>
  filesHolding(dirname(store), word).filter((file) => file.startsWith(`${store}-views`));

export async function exported({ engine }, format, filter = {}) {
  let text = "";
  for await (const chunk of queryMethods(engine).export(format, filter)) text += chunk;
  return text;
}

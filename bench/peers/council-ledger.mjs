// The library with its default settings: every command validated, hashed and durable.
import { evolve, noThread } from "../../dist/domain/thread.js";
import { openLedger } from "../../dist/index.js";
import { unseal } from "../../dist/integrity/seal.js";
import { openStorage } from "../../dist/open.js";
import { elapsed, fillLedger, freshFile, mustSucceed, rate, report, scriptedCouncil, threadIdOf } from "../support.mjs";
import { bytesOnDisk, READ_THREADS, TEXT } from "./measures.mjs";

const councilOf = (n) => scriptedCouncil(n, TEXT);

const inTurn = (ledger) => async (n) => {
  for (const command of councilOf(n)) mustSucceed(await ledger.send(command));
};

/** A round's members answer side by side, as they do in LangGraph. */
const byRounds = (ledger) => async (n) => {
  const commands = councilOf(n);
  for (const [from, to] of [
    [0, 1],
    [1, 4],
    [4, 7],
    [7, 8],
  ])
    (await Promise.all(commands.slice(from, to).map(ledger.send))).forEach(mustSucceed);
};

for (const callers of [1, 64]) {
  for (const [name, play, each] of [
    ["commands", inTurn, 8],
    ["councils", byRounds, 1],
  ]) {
    const ledger = await openLedger({ store: freshFile() });
    report(`${name}, ${callers}`, each * (await rate(play(ledger), callers)), "/s");
    await ledger.close();
  }
}

/** Commands a second, with all that a write defers: the checkpoint, the projections and the search index. */
async function withEverything(store, councilAt) {
  const ledger = await openLedger({ store });
  // As on any ledger that has been queried, the projections follow the writer.
  await ledger.list();
  let next = 0;
  const caller = async () => {
    while (next < READ_THREADS) for (const command of councilAt(next++)) mustSucceed(await ledger.send(command));
  };
  const took = await elapsed(async () => {
    await Promise.all(Array.from({ length: 64 }, caller));
    await ledger.list({ search: "nowhere" });
    await ledger.close();
  });
  return (8 * READ_THREADS * 1000) / took;
}

/** Each of these is looked up among the others before it clears. */
function withAction(n) {
  const [convene, ...rest] = councilOf(n);
  return [{ ...convene, data: { ...convene.data, action: { tool: "deploy", args: { n } } } }, ...rest];
}

const store = freshFile();
report("commands with deferred work, 64", await withEverything(store, councilOf), "/s");
report("size", bytesOnDisk(store) / READ_THREADS, "bytes");
report("commands with actions, 64", await withEverything(freshFile(), withAction), "/s");

const filled = freshFile();
await fillLedger(filled, READ_THREADS, 0, councilOf);
const reader = await openLedger({ store: filled });
const ids = Array.from({ length: READ_THREADS }, (_, n) => threadIdOf(n));
const readOne = async (n) => {
  if ((await reader.record(ids[n % READ_THREADS])).decision !== "yes") throw new Error("incomplete thread");
};
report("records", await rate(readOne), "/s");
await reader.close();

const storage = await openStorage(filled, "existing");
async function foldAll() {
  const threads = new Map();
  for await (const batch of storage.store.readAll({ withText: false })) {
    for (const sealed of batch)
      threads.set(sealed.threadId, evolve(threads.get(sealed.threadId) ?? noThread, unseal(sealed)));
  }
  if (threads.size !== READ_THREADS) throw new Error("incomplete store");
}
report("fold", 8 * READ_THREADS * (await rate(foldAll)), "/s");
await storage.close();

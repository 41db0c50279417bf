import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { lagOf, runSubscriber } from "../../src/handlers/named-subscriber.js";
import { subscribe } from "../../src/handlers/subscription.js";
import { openSqliteStore } from "../../src/stores/sqlite/store.js";
import { convene, proposals } from "../support/commands.js";
import { scratch } from "../support/files.js";
import { given, principal } from "../support/ledger.js";
import { batch, sealedEvent } from "./conformance.js";

function twoConnections() {
  const path = join(scratch(), "ledger.db");
  const stores = [openSqliteStore(path, "create"), openSqliteStore(path, "create")];
  onTestFinished(async () => void (await Promise.all(stores.map((store) => store.close()))));
  return stores;
}
const add = (store, ...threads) => store.append(batch(...threads.map((thread) => sealedEvent(thread, 0))));
const until = (read, expected) => vi.waitFor(() => expect(read()).toEqual(expected), { timeout: 30_000, interval: 5 });

function start(store, more = {}) {
  const [seen, errors, stop] = [[], [], new AbortController()];
  const handle = async (events) => void seen.push(...events.map(({ threadId }) => threadId));
  const subscriber = { name: "s", startAt: "beginning", withText: false, handle, onError: (e) => errors.push(e) };
  const ended = runSubscriber(store, { ...subscriber, ...more }, stop.signal);
  const end = () => {
    stop.abort();
    return ended;
  };
  onTestFinished(end);
  return { seen, errors, end };
}

test("execute gives back the thread that a command produced", async () => {
  const { engine } = await given(convene());
  const { after } = await engine.execute({ ...proposals(["Red"])[0], threadId: "t" }, principal);
  expect([after.thread.step.actors, after.events.length]).toEqual([["birch", "cedar"], 2]);
  expect((await engine.execute({ ...convene(), threadId: "t" }, principal)).after).toBeUndefined();
});

test("a subscription hears of another connection's events, and ends when it is stopped", async () => {
  const [store, other] = twoConnections();
  await add(other, "a");
  const [seen, stop] = [[], new AbortController()];
  for await (const events of subscribe(store, { withText: false }, stop.signal)) {
    seen.push(...events.map(({ threadId }) => threadId));
    setTimeout(() => (seen.length === 1 ? add(other, "b") : stop.abort()), 10);
  }
  expect(seen).toEqual(["a", "b"]);
});

test("a named subscriber resumes from its cursor, and may begin at the head", async () => {
  const [store, other] = twoConnections();
  await add(store, "old");
  const first = start(store, { startAt: "head" });
  await vi.waitFor(async () => expect(await store.readRegister("s")).toBeDefined());
  await add(store, "a");
  await until(() => first.seen, ["a"]);
  await first.end();
  await add(store, "b", "c");
  expect(await lagOf(store, "s")).toBe(2);
  const second = start(other, { startAt: "head" });
  await until(() => second.seen, ["b", "c"]);
});

test("a failed batch is retried from the last event that was done", async () => {
  const [store] = twoConnections();
  await add(store, "a", "b");
  const tried = [];
  const { errors } = start(store, {
    async handle(events, _, done) {
      for (const event of events) {
        if (tried.push(event.threadId) === 2) throw new Error("down");
        done(event);
      }
    },
  });
  await until(() => tried, ["a", "b", "b"]);
  expect(errors).toMatchObject([{ message: "down" }]);
});

test("one process holds a name at a time, and another takes over from one that has died", async () => {
  const [store, other] = twoConnections();
  await add(store, "a");
  await store.writeRegister("s", JSON.stringify({ holder: "dead" }), 0);
  const first = start(store, { leaseMs: 60 });
  await until(() => first.seen, ["a"]);
  const second = start(other);
  await add(store, "b");
  await until(() => first.seen, ["a", "b"]);
  await first.end();
  await add(store, "c");
  await until(() => second.seen, ["c"]);
});

test("a cursor from another log is not believed", async () => {
  const [store] = twoConnections();
  await add(store, "a", "b");
  await store.writeRegister("s", JSON.stringify({ position: "1", hash: "another" }), 0);
  const { seen } = start(store);
  await until(() => seen, ["a", "b"]);
});

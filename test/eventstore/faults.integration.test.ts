import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { parseAddress } from "../../src/stores/eventstore/address.js";
import { createClient } from "../../src/stores/eventstore/client.js";
import { openEventStoreDb } from "../../src/stores/eventstore/store.js";
import { batch, scan, sealedEvent } from "../stores/conformance.js";
import { testStandIn } from "./support.js";

const RECORDS = "council.main.thread-a";
const TEXTS = "council.main.text-a";
const [first, second, third] = [0, 1, 2].map((seq) => sealedEvent("a", seq));
const erasing = (seq) => ({ ...sealedEvent("a", seq, "erase"), erases: true });
const texts = (events) => events.map(({ text }) => text);
const until = (condition) => vi.waitFor(() => expect(condition()).toBe(true), { timeout: 60_000 });

/** Strikes the next call of one kind on one stream. A function is awaited in place of a fault, to stage a race. */
function once(standIn, kind, name, fault) {
  standIn.inject(({ call, stream }) => {
    if (call !== kind || stream !== name) return undefined;
    standIn.inject();
    return typeof fault === "function" ? fault().then(() => undefined) : fault;
  });
}

/** To the server, a writer that is refused for good at this call is one that crashed before it. */
async function crashBefore(standIn, kind, name, work) {
  once(standIn, kind, name, "denied");
  await expect(work()).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
}

async function erase(store, seq) {
  await store.append(batch(erasing(seq)));
  await store.destroyText(["a"]);
  await store.completeErasures(["a"]);
}

async function started(query = "") {
  const standIn = await testStandIn();
  const [store, other] = [await standIn.connect(query), await standIn.connect()];
  await store.append(batch(first));
  return { standIn, store, other };
}

describe("a write", () => {
  const cases = [TEXTS, RECORDS].flatMap((stream) =>
    ["drop", "lose-reply", "hang", "not-leader"].map((fault) => [fault, stream]),
  );
  test.each(cases)("is stored once after %s on %s", async (fault, stream) => {
    const { standIn, store } = await started(fault === "hang" ? "&defaultDeadline=700" : "");
    once(standIn, "append", stream, fault);
    expect((await store.append(batch(second, third))).size).toBe(0);
    expect([standIn.log.entriesOf(TEXTS).length, standIn.log.entriesOf(RECORDS).length]).toEqual([3, 3]);
    expect(await store.readThread("a")).toEqual([first, second, third]);
  });

  test("whose reply was lost succeeds, although another writer has gone on from it", async () => {
    const { standIn, store, other } = await started();
    let tries = 0;
    standIn.inject(async ({ call, stream }) => {
      if (call !== "append" || stream !== RECORDS) return undefined;
      if (++tries === 2) await other.append(batch(third));
      return tries === 1 ? "lose-reply" : undefined;
    });
    expect((await store.append(batch(second))).size).toBe(0);
    expect(await store.readThread("a")).toEqual([first, second, third]);
  });

  test("to a register is made once after a lost reply", async () => {
    const { standIn, store } = await started();
    once(standIn, "append", "council.main.register-lease", "lose-reply");
    expect(await store.writeRegister("lease", "mine", 0)).toBe(true);
    expect(await store.readRegister("lease")).toEqual({ value: "mine", revision: 1 });
  });

  test("that crashed between the text and the record leaves nothing that shows", async () => {
    const { standIn, store, other } = await started();
    await crashBefore(standIn, "append", RECORDS, () => store.append(batch(sealedEvent("a", 1, "crashed"))));
    expect(await other.readThread("a")).toEqual([first]);
    await other.append(batch(second));
    await other.append(batch(third));
    expect(await other.readThread("a")).toEqual([first, second, third]);
    expect(texts(await scan(other))).toEqual(texts([first, second, third]));
  });

  test("whose text could not be stored leaves no record", async () => {
    const { standIn, store } = await started();
    await crashBefore(standIn, "append", TEXTS, () => store.append(batch(second)));
    expect(standIn.log.entriesOf(RECORDS)).toHaveLength(1);
  });

  test("from a writer that is behind stores nothing, not even its text", async () => {
    const { standIn, other } = await started();
    expect([...(await other.append(batch(sealedEvent("a", 0, "behind"))))]).toEqual(["a"]);
    expect(standIn.holds("behind")).toBe(false);
  });

  test("in order stops at a rival's event, and leaves a beginning", async () => {
    const { standIn, store, other } = await started();
    once(standIn, "append", "council.main.thread-b", () => other.append(batch(sealedEvent("a", 2, "rival"))));
    const events = [second, sealedEvent("b", 0), third, sealedEvent("b", 1)];
    await expect(store.appendInOrder(batch(...events))).rejects.toThrow("Another writer changed thread a");
    expect(texts(await scan(store))).toEqual(texts([first, second, sealedEvent("a", 2, "rival"), events[1]]));
  });
});

describe("a read", () => {
  const cases = [RECORDS, TEXTS].flatMap((stream) => ["lose-reply", "hang"].map((fault) => [stream, fault]));
  test.each(cases)("of %s that ends halfway (%s) is not taken for the whole", async (stream, fault) => {
    const { standIn, store } = await started(fault === "hang" ? "&defaultDeadline=700" : "");
    await store.append(batch(second, third));
    once(standIn, "read", stream, fault);
    expect(await store.readThread("a")).toEqual([first, second, third]);
  });

  test("finds a text that was written before the position that it starts from", async () => {
    const { standIn, store, other } = await started();
    let after = "";
    once(standIn, "append", RECORDS, async () => {
      await other.append(batch(sealedEvent("b", 0)));
      after = await other.head();
    });
    await store.append(batch(second));
    expect(texts(await scan(store, { after }))).toEqual([second.text]);
  });

  test("of large texts comes in bounded batches", async () => {
    const { store } = await started();
    const text = JSON.stringify({ words: "x".repeat(500_000) });
    for (let seq = 0; seq < 24; seq++) await store.append(batch(sealedEvent("b", seq, "", text)));
    const sizes = [];
    for await (const some of store.readAll({ withText: true }))
      sizes.push(some.filter((event) => event.text === text).length);
    expect(sizes.reduce((sum, size) => sum + size)).toBe(24);
    expect(Math.max(...sizes)).toBeLessThan(20);
  });

  test("that finds nothing new costs one call and one entry, whatever else the server holds", async () => {
    const { standIn, store } = await started();
    const neighbour = await standIn.connect("&ledger=other");
    await neighbour.append(batch(...Array.from({ length: 200 }, (_, seq) => sealedEvent("a", seq))));
    const after = await store.head();
    const before = { ...standIn.counts };
    expect([await store.head(), await scan(store, { after })]).toEqual([after, []]);
    expect([standIn.counts.read - before.read, standIn.counts.entriesRead - before.entriesRead]).toEqual([2, 2]);
    expect([texts(await scan(store)), (await scan(neighbour)).length]).toEqual([[first.text], 200]);
  });

  test("with text makes no call for each thread", async () => {
    const { standIn, store } = await started();
    await store.append(batch(...Array.from({ length: 100 }, (_, n) => sealedEvent(`t${n}`, 0))));
    const before = standIn.counts.read;
    expect(texts(await scan(store)).filter(Boolean)).toHaveLength(101);
    expect(standIn.counts.read - before).toBe(3);
  });

  test("at a true position is not taken for a false one during an election", async () => {
    const { standIn, store } = await started();
    const head = await store.head();
    once(standIn, "read", "$all", "no-leader");
    expect(await store.hashAt(head)).toBe(first.hash);
  });

  test("at a position from another log finds no hash", async () => {
    const { store } = await started();
    const head = Number(await store.head());
    for (const position of [`${head + 1}`, `${head - 1}`, `${head * 100}`, "0", "", "-1", "9".repeat(30), "x"])
      expect(await store.hashAt(position)).toBeUndefined();
  });
});

describe("an erasure", () => {
  test("hides the text at once, and after a scavenge none is left, from crashes and lost races either", async () => {
    const { standIn, store, other } = await started();
    await scan(other);
    await crashBefore(standIn, "append", RECORDS, () => store.append(batch(sealedEvent("a", 1, "crashed"))));
    once(standIn, "append", RECORDS, () => erase(other, 1));
    expect([...(await store.append(batch(sealedEvent("a", 1, "lost"))))]).toEqual(["a"]);

    expect(["a 0", "crashed", "lost"].map(standIn.holds)).toEqual([true, true, true]);
    for (const reader of [store, other, await standIn.connect()])
      expect([texts(await scan(reader)), texts(await reader.readThread("a"))]).toEqual([
        [undefined, undefined],
        [undefined, undefined],
      ]);
    standIn.log.scavenge();
    expect(["words", first.salt].map(standIn.holds)).toEqual([false, false]);
  });

  test("takes no text from a writer who comes after it", async () => {
    const { standIn, store, other } = await started();
    once(standIn, "append", TEXTS, () => erase(other, 1));
    expect([...(await store.append(batch(sealedEvent("a", 1, "late"))))]).toEqual(["a"]);
    await expect(store.append(batch(sealedEvent("a", 2, "late")))).rejects.toMatchObject({ code: "STORE_DAMAGED" });
    expect([standIn.holds("late"), standIn.log.entriesOf(RECORDS).length]).toEqual([false, 2]);
  });

  test("in the middle of a read comes with the event that accounts for it", async () => {
    const { standIn, store, other } = await started();
    once(standIn, "read", TEXTS, () => erase(other, 1));
    expect((await store.readThread("a")).map(({ hash, text }) => [hash, text])).toEqual([
      [first.hash, undefined],
      [erasing(1).hash, undefined],
    ]);
  });

  test("that crashed before its event is not pending, then or after the thread goes on", async () => {
    const { standIn, store, other } = await started();
    await crashBefore(standIn, "append", RECORDS, () => store.append(batch(erasing(1))));
    expect(await other.pendingErasures()).toEqual([]);
    await other.append(batch(second));
    expect([await other.pendingErasures(), texts(await scan(other))]).toEqual([[], texts([first, second])]);
  });

  test("that crashed before the tombstone is pending, and another process finishes it", async () => {
    const { standIn, store, other } = await started();
    await store.append(batch(erasing(1)));
    await crashBefore(standIn, "tombstone", TEXTS, () => store.destroyText(["a"]));
    expect(await other.pendingErasures()).toEqual(["a"]);
    once(standIn, "tombstone", TEXTS, "lose-reply");
    expect([await other.destroyText(["a"]), standIn.log.isGone(TEXTS)]).toEqual([true, true]);
  });
});

describe("a connection", () => {
  test("fails all its calls during an outage, and works again afterwards", async () => {
    const { standIn, store } = await started("&defaultDeadline=400");
    await standIn.down();
    const outcomes = await Promise.allSettled(Array.from({ length: 300 }, () => store.readThread("a")));
    expect(new Set(outcomes.map(({ reason }) => reason?.code))).toEqual(new Set(["STORE_UNAVAILABLE"]));
    await standIn.up();
    expect(await store.readThread("a")).toEqual([first]);
  });

  test("keeps every writer's events whole while it is cut again and again", async () => {
    const { standIn, store } = await started();
    let calls = 0;
    standIn.inject(() => (++calls % 150 === 0 ? "lose-reply" : undefined));
    const write = async (threadId, place) => {
      await pause(place);
      for (let seq = 0; seq < 10; seq++) expect((await store.append(batch(sealedEvent(threadId, seq)))).size).toBe(0);
    };
    await Promise.all(Array.from({ length: 30 }, (_, place) => write(`t${place}`, place)));
    expect(texts(await scan(store)).filter(Boolean)).toHaveLength(301);
    expect(standIn.log.all().filter(({ type }) => type === "text")).toHaveLength(301);
  });

  test("asks for the leader, never for the batch stream, and leaves no socket open", async () => {
    const standIn = await testStandIn();
    const demands = new Set();
    standIn.inject(({ headers }) => void demands.add(headers["requires-leader"]));
    const store = await openEventStoreDb(standIn.url, "create");
    await erase(store, 0);
    await scan(store);
    await store.close();
    expect([[...demands], standIn.counts.features]).toEqual([["true"], 0]);
    await until(() => standIn.connections() === 0);
    await expect(store.head()).rejects.toThrow("was closed");
  });

  test("outlives a cluster that cannot be rediscovered", async () => {
    const { port } = await testStandIn();
    const { calls } = createClient(parseAddress(`esdb+discover://127.0.0.1:${port}?tls=false&maxDiscoverAttempts=1`));
    const discovery = calls.getChannel().catch(() => "failed");
    const lateFailure = Object.assign(new Error("cut"), { code: 14 });
    await expect(calls.handleError({ getChannel() {} }, lateFailure)).resolves.toBeUndefined();
    expect(await discovery).toBe("failed");
  });
});

describe("opening", () => {
  const stamp = (standIn, labels) =>
    standIn.log.append("council.main.format", [
      {
        id: crypto.randomUUID(),
        type: "format",
        contentType: "application/octet-stream",
        data: Buffer.alloc(0),
        metadata: Buffer.from(JSON.stringify(labels)),
      },
    ]);

  test("to read makes no ledger, and racing to make one gives one", async () => {
    const standIn = await testStandIn();
    await expect(openEventStoreDb(standIn.url, "existing")).rejects.toThrow("There is no ledger at esdb://127.0.0.1");
    expect(standIn.counts.append).toBe(0);
    const stores = await Promise.all([standIn.connect(), standIn.connect(), standIn.connect()]);
    expect(new Set(stores.map(({ id }) => id)).size).toBe(1);
  });

  test("format 1 is read as it is, and stamped anew by the first writer", async () => {
    const standIn = await testStandIn();
    const id = crypto.randomUUID();
    stamp(standIn, { format: "1", id });
    await (await openEventStoreDb(standIn.url, "existing")).close();
    expect(standIn.counts.append).toBe(0);
    const writers = await Promise.all([standIn.connect(), standIn.connect()]);
    expect(writers.map((writer) => writer.id)).toEqual([id, id]);
    const stamps = standIn.log.all().filter(({ type }) => type === "format");
    expect(stamps.map(({ metadata }) => JSON.parse(metadata).format)).toEqual(["1", "2"]);
  });

  test.each([
    [{ format: "3", id: crypto.randomUUID() }, "store format 3, newer than"],
    [{ format: "1", id: "../elsewhere" }, "another program's stream"],
    [{}, "another program's stream"],
  ])("refuses the stamp %j, and writes nothing", async (labels, message) => {
    const standIn = await testStandIn();
    stamp(standIn, labels);
    await expect(openEventStoreDb(standIn.url, "create")).rejects.toThrow(message);
    expect(standIn.counts.append).toBe(0);
  });
});

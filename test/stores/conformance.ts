import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { subscribe } from "../../src/handlers/subscription.js";

const digest = (text) => createHash("sha256").update(text).digest("hex");

/** An event that is as well-formed as a store may rely on. `mark` makes it differ from a rival for the same place. */
export function sealedEvent(threadId, seq, mark = "", text = `{"words":"${threadId} ${seq} ${mark} é 🙂"}`) {
  const salt = digest(`salt ${threadId} ${seq} ${mark}`);
  const commitment = createHash("sha256").update(Buffer.from(salt, "hex")).update(text).digest("hex");
  const record = JSON.stringify({
    commitment,
    id: `evt_${salt.slice(0, 24)}`,
    kind: "council_proposal",
    seq,
    threadId,
  });
  return { threadId, seq, record, hash: digest(`\0${record}`), salt, text };
}

/** Expects each thread to end just before its first event here. */
export function batch(...events) {
  const expected = new Map();
  for (const { threadId, seq } of events) if (!expected.has(threadId)) expected.set(threadId, seq);
  return { expected, events };
}

export async function scan(store, options = {}) {
  const events = [];
  for await (const some of store.readAll({ withText: true, ...options })) events.push(...some);
  return events;
}

const places = (events) => events.map(({ threadId, seq }) => `${threadId}${seq}`);
const bare = ({ threadId, seq, record, hash, salt, text }) => ({ threadId, seq, record, hash, salt, text });

/** What every store must do. `newStore` makes an empty one, and resolves to a function that connects to it. */
export function storeConformance(name, newStore) {
  async function fresh() {
    const open = await newStore();
    const connect = async () => {
      const store = await open();
      onTestFinished(() => store.close());
      return store;
    };
    return { store: await connect(), connect };
  }

  describe(`${name} conforms`, () => {
    test("an empty store has no thread, head or erasure", async () => {
      const { store } = await fresh();
      expect([
        await store.readThread("a"),
        await scan(store),
        await store.head(),
        await store.pendingErasures(),
      ]).toEqual([[], [], undefined, []]);
    });

    test("a thread comes back byte for byte, through another connection too", async () => {
      const { store, connect } = await fresh();
      const events = [0, 1, 2].map((seq) => sealedEvent("a", seq));
      expect([...(await store.append(batch(events[0], events[1])))]).toEqual([]);
      await store.append(batch(events[2]));
      expect((await (await connect()).readThread("a")).map(bare)).toEqual(events);
    });

    test("ids that differ in case or by a suffix are different threads", async () => {
      const { store } = await fresh();
      const ids = ["a", "A", "a-text", "a.1"];
      await store.append(batch(...ids.map((id) => sealedEvent(id, 0))));
      for (const id of ids) expect((await store.readThread(id)).map(bare)).toEqual([sealedEvent(id, 0)]);
    });

    test("a stale thread gets none of its events, and the others get all of theirs", async () => {
      const { store } = await fresh();
      await store.append(batch(sealedEvent("a", 0)));
      const stale = await store.append(
        batch(sealedEvent("a", 0, "rival"), sealedEvent("b", 0), sealedEvent("a", 1, "rival"), sealedEvent("c", 3)),
      );
      expect([...stale].sort()).toEqual(["a", "c"]);
      expect((await scan(store)).map(bare)).toEqual([sealedEvent("a", 0), sealedEvent("b", 0)]);
    });

    test("a thread with no new events is only checked", async () => {
      const { store } = await fresh();
      await store.append(batch(sealedEvent("a", 0), sealedEvent("b", 0)));
      const expected = new Map(Object.entries({ a: 1, b: 0, c: 0, d: 1 }));
      expect([...(await store.append({ expected, events: [] }))].sort()).toEqual(["b", "d"]);
      expect(await scan(store)).toHaveLength(2);
    });

    test("of racing writers exactly one wins, and keeps its own text", async () => {
      const { store, connect } = await fresh();
      const writers = [store, await connect(), await connect()];
      for (let seq = 0; seq < 5; seq++) {
        const results = await Promise.all(
          writers.map((writer, n) => writer.append(batch(sealedEvent("a", seq, `w${n}`)))),
        );
        const winners = results.flatMap((stale, n) => (stale.size === 0 ? [n] : []));
        expect(winners).toHaveLength(1);
        expect(bare((await store.readThread("a")).at(-1))).toEqual(sealedEvent("a", seq, `w${winners[0]}`));
      }
    });

    test("appendInOrder keeps the order across threads, and a scan resumes after any position", async () => {
      const { store } = await fresh();
      const events = [
        sealedEvent("b", 0),
        sealedEvent("a", 0),
        sealedEvent("b", 1),
        sealedEvent("b", 2),
        sealedEvent("a", 1),
      ];
      await store.appendInOrder(batch(...events));
      const all = await scan(store);
      expect(all.map(bare)).toEqual(events);
      expect(await store.head()).toBe(all.at(-1).position);
      for (const [n, { position, hash }] of all.entries()) {
        expect(places(await scan(store, { after: position }))).toEqual(places(events.slice(n + 1)));
        expect(await store.hashAt(position)).toBe(hash);
      }
    });

    test("a scan without text gives the same records", async () => {
      const { store } = await fresh();
      await store.append(batch(sealedEvent("a", 0)));
      expect((await scan(store, { withText: false })).map(bare)).toEqual([
        { ...sealedEvent("a", 0), salt: undefined, text: undefined },
      ]);
    });

    test("a long log comes in batches, each event once, and the scan ends although writing goes on", async () => {
      const { store } = await fresh();
      for (let n = 0; n < 5; n++)
        await store.append(batch(...Array.from({ length: 220 }, (_, seq) => sealedEvent(`t${n}-`, seq))));
      const seen = [];
      let batches = 0;
      for await (const some of store.readAll({ withText: false })) {
        seen.push(...places(some));
        await store.append(batch(sealedEvent("late", batches++)));
      }
      expect([seen.length, new Set(seen).size]).toEqual([1100, 1100]);
      expect(batches).toBeGreaterThan(1);
    });

    test("a subscriber that tails racing writers gets every event once, in the log's order", async () => {
      const { store, connect } = await fresh();
      const writers = await Promise.all([connect(), connect(), connect()]);
      const writing = Promise.all(
        writers.map(async (writer, n) => {
          for (let seq = 0; seq < 15; seq++) await writer.append(batch(sealedEvent(`w${n}-`, seq)));
        }),
      );
      const [seen, stop] = [[], new AbortController()];
      void writing.catch(() => stop.abort());
      for await (const events of subscribe(store, { withText: true }, stop.signal))
        if (seen.push(...events) >= 45) stop.abort();
      await writing;
      expect(seen).toEqual(await scan(store));
    });

    test("several of the largest texts fit one append", async () => {
      const { store } = await fresh();
      const events = [0, 1, 2].map((seq) =>
        sealedEvent("a", seq, "", JSON.stringify({ words: "x".repeat(512 * 1024 - 100) })),
      );
      await store.append(batch(...events));
      expect((await store.readThread("a")).map(bare)).toEqual(events);
    });

    test("an event may be stored without text, as a restored erased one is", async () => {
      const { store } = await fresh();
      const event = { ...sealedEvent("a", 0), salt: undefined, text: undefined };
      await store.append(batch(event));
      expect((await store.readThread("a")).map(bare)).toEqual([event]);
    });

    test("an erasure is pending until it is completed, and takes only its own thread's text", async () => {
      const { store, connect } = await fresh();
      await store.append(batch(sealedEvent("a", 0), sealedEvent("b", 0)));
      await store.append(batch({ ...sealedEvent("a", 1), erases: true }));
      await store.append(batch({ ...sealedEvent("b", 0, "lost race"), erases: true }));
      expect(await (await connect()).pendingErasures()).toEqual(["a"]);
      expect([await store.destroyText(["a"]), await store.destroyText(["a"])]).toEqual([true, true]);
      expect(await store.pendingErasures()).toEqual(["a"]);
      await store.completeErasures(["a"]);
      expect(await store.pendingErasures()).toEqual([]);
      const erased = [0, 1].map((seq) => ({ ...sealedEvent("a", seq), salt: undefined, text: undefined }));
      expect((await store.readThread("a")).map(bare)).toEqual(erased);
      expect((await scan(store)).flatMap(({ text }) => text ?? [])).toEqual([sealedEvent("b", 0).text]);
    });

    test("a register is written only at its current revision, and is no event", async () => {
      const { store, connect } = await fresh();
      const other = await connect();
      expect(await store.readRegister("lease/a")).toBeUndefined();
      expect([
        await store.writeRegister("lease/a", "one", 0),
        await other.writeRegister("lease/a", "rival", 0),
      ]).toEqual([true, false]);
      expect([await other.writeRegister("lease/a", "two", 1), await store.writeRegister("lease/a", "late", 1)]).toEqual(
        [true, false],
      );
      expect(await store.readRegister("lease/a")).toEqual({ value: "two", revision: 2 });
      expect([await scan(store), await store.head()]).toEqual([[], undefined]);
    });
  });
}

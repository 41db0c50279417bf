import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { createOutbox } from "../../src/bus/outbox.js";

/** An outbox whose broker answers only when the test says so. */
function heldOutbox() {
  const calls = [];
  const outbox = createOutbox(
    (messages) =>
      new Promise((resolve, reject) => calls.push({ keys: messages.map(({ key }) => key), resolve, reject })),
  );
  const add = (key, bytes = 1) => outbox.add({ topic: "t", key, value: Buffer.alloc(bytes), headers: {} });
  return { outbox, calls, add };
}

test("the next slice is made while one is under way, and leaves only after it", async () => {
  const { outbox, calls, add } = heldOutbox();
  add("a");
  expect(outbox.isFull()).toBe(false);
  add("b", 200_000);
  expect(outbox.isFull()).toBe(true);
  await outbox.send();
  add("c");
  expect(outbox.isFull()).toBe(false);

  let flushed = false;
  const flushing = outbox.flush().then(() => (flushed = true));
  await nextTurn();
  expect(calls.map(({ keys }) => keys)).toEqual([["a", "b"]]);
  calls[0].resolve();
  await nextTurn();
  expect([calls[1].keys, flushed]).toEqual([["c"], false]);
  calls[1].resolve();
  await flushing;
});

test.for(["send", "flush"])("a slice that failed fails the next %s, and nothing follows it", async (method) => {
  const { outbox, calls, add } = heldOutbox();
  add("a");
  await outbox.send();
  calls[0].reject(new Error("down"));
  await nextTurn();
  add("b");
  await expect(outbox[method]()).rejects.toThrow("down");
  expect(calls).toHaveLength(1);
});

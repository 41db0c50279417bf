import { expect, test } from "vitest";
import { lines, researchLedger } from "./support.js";

/** Each thread is an answer and a truth. */
async function imported(threads, options = {}) {
  const rows = threads.map((thread, n) => `t${n},ash,${thread}`);
  return (await researchLedger()).import(lines("thread,member,answer,Truth", ...rows), options);
}

test.each([[["yes,1", "no,0"]], [["yes,TRUE", "no,FALSE", "no,TRUE"]], [["A,Paris", "B,Rome", "C,Oslo"]]])(
  "truths in another code are refused: %j",
  async (threads) => {
    expect(await imported(threads)).toMatchObject({
      imported: 0,
      refused: [{ threadId: null, message: expect.stringMatching(/row 2, column "Truth".*--options/) }],
    });
  },
);

test.each([
  [["yes,1"], {}],
  [["12,14", "7,8"], {}],
  [["a,b", "c,d", "B,e"], {}],
  [["1,2", "3,4", "5,5.0"], {}],
  [["a,?", "a,?", "a,?"], { missing: ["?"] }],
  [["no,yes", "no,yes", "no,yes"], { options: ["yes", "no"] }],
  [Array.from({ length: 12 }, (_, n) => `${n},${n + 100}`), {}],
])("members that are merely wrong are taken: %j", async (threads, options) => {
  expect(await imported(threads, options)).toMatchObject({ imported: threads.length, refused: [] });
});

test.each([
  [["Yes,Yes", "Yes,No"], [expect.stringContaining('are "No" and "Yes"')]],
  [["Yes,No", "No,Yes"], []],
  [["Yes,Yes", "No,Maybe"], []],
])("--options is suggested where a thread lacks one of a file's two: %j", async (threads, notes) => {
  expect((await imported(threads)).files[0].notes).toEqual(notes);
});

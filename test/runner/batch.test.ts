import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readQuestions } from "../../src/research/questions.js";
import { finished } from "../support/cli.js";
import { scratch } from "../support/files.js";
import { never, runnerCli, until } from "./support.js";

const BATCH = ["run", "--batch", "q.csv", "--members", "ash,birch", "--max-rounds", "1"];
const TAGGED = [...BATCH, "--tags", "Topic"];
const tableOf = (truths) =>
  `question,options,truth,Topic\n${truths.map((truth, n) => `Case ${n}?,yes|no,${truth},world news\n`).join("")}`;

test("runs a table, records its truths, and after a kill pays only for the rest", async () => {
  const { cli, mock, write } = await runnerCli(() => mock.calls.length === 4 && never(), { concurrency: 1 });
  write("q.csv", tableOf(["yes", "NO", ""]));
  const child = cli.start(TAGGED);
  await until(() => mock.calls.length === 4);
  child.kill("SIGKILL");
  await finished(child);

  const findings = await cli.lines(...TAGGED);
  expect(findings.map(({ right }) => right)).toEqual([true, false, null]);
  expect(mock.calls).toHaveLength(7);
  expect(await cli.record(findings[1].threadId)).toMatchObject({
    tags: { item: findings[1].item, topic: "world--news" },
    outcome: { answer: "no" },
  });

  const events = (await cli.log()).length;
  write("q.csv", tableOf(["yes", "NO", "yes"]));
  expect(await cli.run(TAGGED)).toMatchObject({ status: 0, stderr: expect.stringContaining("2 of 3 right") });
  expect([mock.calls.length, (await cli.log()).length]).toEqual([7, events + 1]);
});

test("rows can be moved and added, and another design pairs with the first", async () => {
  const { cli, mock, write } = await runnerCli(undefined, { concurrency: 1 });
  write("q.csv", "question\nOne?\nTwo?\n");
  const [one, two] = await cli.lines(...BATCH);
  write("q.csv", "question\nNew?\nTwo?\nOne?\nOne?\n");
  const again = (await cli.lines(...BATCH)).map(({ threadId }) => threadId);
  expect([again[1], again[2], new Set(again).size, mock.calls.length]).toEqual([two.threadId, one.threadId, 4, 12]);
  const [, other] = await cli.lines(...BATCH, "--members", "cedar");
  expect([other.item, other.threadId === two.threadId]).toEqual([two.item, false]);
});

test("a question that changed under its id is refused before any call", async () => {
  const { cli, mock, write } = await runnerCli();
  write("q.csv", "id,question\na,One?\n");
  await cli.run(BATCH);
  write("q.csv", "id,question\nb,New?\na,Another?\n");
  expect((await cli.json(...BATCH)).error.message).toMatch(/row 3: Thread .* already holds another question/);
  expect(mock.calls).toHaveLength(3);
});

test("stops when a provider is down, and asks the unanswered questions again next time", async () => {
  const { cli, mock, write } = await runnerCli(() => ({ status: 401, body: {} }), { concurrency: 2 });
  write("q.csv", tableOf(Array(6).fill("yes")));
  expect(await cli.run(BATCH)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("3 councils in a row. 0 of 6"),
  });
  expect(mock.calls).toHaveLength(6);
  mock.behave = () => {};
  expect((await cli.lines(...BATCH)).map(({ right }) => right)).toEqual(Array(6).fill(true));
});

function read(text) {
  const path = join(scratch(), "q");
  writeFileSync(path, text);
  return readQuestions(path, /;Set|,set/.test(text) ? ["set"] : undefined);
}

test.each([
  'id,question,options,truth,set\na,Why?,"x, y",Y,dev\n',
  "\ufeffMy questions\r\n\r\nID;Question ;Options;Truth;Set\r\n;;;;\r\na;Why?;x|y;Y;dev\r\n",
  '{"id":"a","question":"Why?","options":["x","y"],"truth":"Y","tags":{"set":"dev"}}\n',
  "item\tquestion\toptions\ttruth\ttags\na\tWhy?\tx;y\tY\tset=dev\n",
])("reads %j", async (text) => {
  expect((await read(text)).questions).toMatchObject([
    { id: "a", question: "Why?", options: ["x", "y"], truth: "Y", tags: { set: "dev" } },
  ]);
});

test("only the columns that are named become tags, and the rest can be erased", async () => {
  const { cli, write } = await runnerCli();
  write("q.csv", "id,question,patient,Set\na,Why?,Jane Doe,dev\n");
  const [{ threadId }] = await cli.lines(...BATCH, "--tags", "set");
  const [{ facts, data }] = await cli.log();
  expect([facts.tags, data.metadata]).toEqual([{ set: "dev", item: "a" }, { patient: "Jane Doe" }]);
  await cli.send({ threadId, type: "erase", data: { reason: "privacy" } });
  expect(JSON.stringify(await cli.log())).not.toContain("Jane");
});

test.each([
  ["question,options,truth\nWhy?,x|y,z\n", /row 2: Its truth "z" is not among/],
  ["question,options\nWhy?,x/y\n", /row 2: "x\/y" is only one option/],
  ["question,options\nWhy?,\"['x', 'y']\"\n", /row 2: .* is not a JSON list/],
  ["question,truth\n,x\n", /row 2: It has no question/],
  ["id,question\na,Why?\na,How?\n", /row 3: Row 2 has the same id/],
  ["question\n", /no questions/],
])("refuses %j", (text, message) => expect(read(text)).rejects.toThrow(message));

test("one member is a baseline: one call a question, and no chair", async () => {
  const { cli, mock, write } = await runnerCli(undefined, { chair: "head" });
  write("q.csv", tableOf(["yes", "no"]));
  const findings = await cli.lines("run", "--batch", "q.csv", "--members", "ash");
  expect(findings.map(({ right }) => right).sort()).toEqual([false, true]);
  expect(findings.map(({ gate }) => gate.reasons[0])).toEqual(["no-quorum", "no-quorum"]);
  expect(findings.map(({ answer, truth, right }) => (answer === truth) === right)).toEqual([true, true]);
  const { stdout } = await cli.run(["run", "--batch", "q.csv", "--members", "ash"]);
  expect(stdout.match(/ baseline +(yes|no) +(right|wrong)/g)).toHaveLength(2);
  expect(mock.calls.map(({ model }) => model)).toEqual(["ash-1", "ash-1"]);
});

test("a learned gate is named in the configuration, or on run", async () => {
  const { cli, write } = await runnerCli(undefined, { policy: { gate: "strict.json" } });
  const gate = (id, threshold) => {
    const weights = {
      councils: [{ models: ["ash-1", "birch-1"], freeText: false, bias: 3000 }],
      models: {},
      options: {},
    };
    return JSON.stringify({ format: 1, id, maxError: 0.1, learnedAt: new Date().toJSON(), threshold, ...weights });
  };
  write("strict.json", gate("strict", 400_000));
  write("loose.json", gate("loose", 200_000));
  const run = (...flags) => cli.json("run", "Ship?", "--options", "yes,no", "--members", "ash,birch", ...flags);
  expect(await run()).toMatchObject({
    gate: { reasons: ["low-estimate"] },
    learnedGate: { id: "strict", estimate: 0.9526 },
  });
  expect(await run("--policy", '{"gate": "loose.json"}')).toMatchObject({
    clearance: "go",
    learnedGate: { id: "loose" },
  });
  expect((await run("--policy", '{"gate": "none.json"}')).error.message).toMatch(/none.json as a gate/);
});

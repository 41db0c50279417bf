import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { openStorage } from "../../dist/open.js";
import { figuresOf } from "../../dist/research/study/figures.js";
import { collectAll } from "../../dist/research/study/study.js";
import { openLedger } from "../../src/index.js";
import { quickCli } from "../support/cli.js";
import * as say from "../support/commands.js";
import { costing, council, ledgerOf, numbered, rounded, sendAll } from "./support.js";

const [Y, N] = ["yes", "no"];
const threads = Array.from({ length: 24 }, (_, n) => {
  const rounds = [
    [Y, n % 3 ? Y : N, n % 4 ? N : Y],
    [n % 5 ? Y : N, n % 3 ? Y : N, Y],
  ];
  return costing(
    100 + n,
    council(rounds, Y, { tags: { arm: n % 2 ? "a" : "b", item: `i${n >> 1}` } }, [0.6 + n / 100, 0.9]),
  );
});
const advice = [
  say.conveneAdvisors(),
  say.report("north"),
  say.report("south"),
  say.matrix(),
  say.memo(),
  ...say.signOffs(["north", "south"]),
];

async function filledCli() {
  const cli = quickCli();
  const ledger = await openLedger({ store: cli.store });
  // Turn by turn, so that every thread is open at once.
  const commands = numbered([...threads, advice, [say.convene()]]).map((command, place, all) => ({
    command,
    turn: place - all.findIndex(({ threadId }) => threadId === command.threadId),
  }));
  for (let turn = 0; commands.some((next) => next.turn === turn); turn++)
    await sendAll(
      ledger,
      commands.filter((next) => next.turn === turn).map(({ command }) => command),
    );
  await ledger.close();
  return cli;
}

test("the command line gives the library's figures, for people too, and writes a report", async () => {
  const cli = await filledCli();
  const library = await ledgerOf(...threads, advice, [say.convene()]);
  writeFileSync(join(cli.dir, "policy.json"), '\uFEFF{"maxRounds": 1}\r\n');
  const flags = ["--by", "arm", "--compare", "a,b", "--policy", "policy.json", "--report", "out/r.html"];
  expect(rounded(await cli.json("study", ...flags))).toEqual(
    rounded(await library.study({ by: "arm", compare: ["a", "b"], policy: { maxRounds: 1 } })),
  );
  expect(readFileSync(join(cli.dir, "out/r.html"), "utf8")).toContain("On the 12 items that they share");

  const { stdout, status } = await cli.run(["study", "--tag", "arm=a"]);
  expect(status).toBe(0);
  expect(stdout).toContain("12 threads tagged arm=a.");
  expect(stdout).toContain("ash alone got 12 of 12 right");
  expect(stdout).not.toMatch(/NaN|undefined|null|…/);
});

test("shares counted by worker threads add up to the whole", async () => {
  const storage = await openStorage((await filledCli()).store, "existing");
  for (const options of [{ by: "arm", compare: ["a", "b"] }, { policy: { maxRounds: 1 } }]) {
    const inShares = async (of) => rounded(figuresOf(await collectAll(storage, options, undefined, of), options));
    const whole = await inShares(1);
    expect(whole.leftOut.open).toBe(1);
    expect(await inShares(3)).toEqual(whole);
  }
  await storage.close();
});

test("a mistake is named, and no store is made or overwritten", async () => {
  const cli = quickCli();
  expect(await cli.run(["study"])).toMatchObject({ status: 1, stderr: expect.stringContaining("no ledger") });
  expect(existsSync(cli.store)).toBe(false);
  await cli.send(...threads[0]);
  for (const [flags, status, message] of [
    [["--policy", '{"earlystop": true}'], 2, /Unknown key "earlystop"/],
    [["--compare", "a,b"], 2, /--by/],
    [["--report", cli.store], 2, /no \.html file/],
    [["--report", join(cli.store, "r.html")], 1, /Cannot write the report/],
  ]) {
    expect(await cli.run(["study", ...flags])).toMatchObject({
      status,
      stdout: "",
      stderr: expect.stringMatching(message),
    });
  }
  expect((await cli.json("study")).groups.all.threads).toBe(1);
});

test("the report opens with its findings, has five figures, and loads nothing", async () => {
  const page = await (await ledgerOf(...threads)).studyReport({ by: "arm" });
  const { document } = parseHTML(page);
  expect(document.querySelector("h2").textContent).toBe("Findings");
  expect(document.querySelector(".findings").textContent).toContain("no better than its best member in 2 of 2 groups");
  expect([...document.querySelectorAll("figure")].map((figure) => figure.querySelectorAll("svg").length)).toEqual([
    2, 2, 2, 1, 2,
  ]);
  expect(document.querySelectorAll("script, link, [src], [href]:not([href^='data:'])")).toHaveLength(0);
  expect(page).not.toMatch(/NaN|undefined/);
});

test.each([
  ["nothing", [], "no decided or escalated thread"],
  ["no outcome", [council([[Y, Y]])], "Accuracy is unknown"],
  ["one thread", [council([[Y, Y]], Y)], "right on 1 of 1"],
  [
    "only abstentions",
    [
      council(
        [
          [null, null],
          [null, null],
        ],
        Y,
      ),
    ],
    "right on 0 of 1",
  ],
  ["advisors alone", [advice], "1 of 1 advisor councils converged"],
])("a report on %s says what it can and why not more", async (_name, given, finding) => {
  const ledger = await ledgerOf(...given);
  for (const policy of [undefined, { maxRounds: 1 }]) {
    const page = await ledger.studyReport({ policy });
    expect(parseHTML(page).document.querySelector(".findings").textContent).toContain(finding);
    expect(page).not.toMatch(/NaN|undefined|Infinity/);
  }
});

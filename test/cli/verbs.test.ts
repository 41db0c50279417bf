import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, test } from "vitest";
import { finished, quickCli } from "../support/cli.js";
import {
  convene,
  conveneSpecialists,
  critique,
  critiques,
  foldBack,
  inThread,
  proposals,
  propose,
  review,
  synthesize,
  wholeCouncil,
} from "../support/commands.js";
import { parseLines, toLines } from "../support/files.js";

test("demo shows scripted councils of all three kinds, verifies them, and adds nothing the second time", async () => {
  const cli = quickCli();
  const { stdout, status } = await cli.run(["demo"]);
  expect(status).toBe(0);
  for (const part of [
    /scripted/,
    /cross-model council/,
    /advisor council/,
    /specialist council/,
    /Verified/,
    /council serve/,
  ])
    expect(stdout).toMatch(part);
  const events = await cli.log();
  const { records } = await cli.json("demo");
  expect(await cli.log()).toEqual(events);
  expect(records[0].outcome.answer).toBe(records[0].minorityReport.verbatim[0].answer);
  expect(records[1]).toMatchObject({ riskTier: "T3", awaitingRuling: true });
});

describe("send", () => {
  test("gives one reply a command, in order, and exits 1 if any is refused", async () => {
    const cli = quickCli();
    writeFileSync(
      join(cli.dir, "in.jsonl"),
      `${toLines(inThread("t", [convene()]))}oops\n${toLines(inThread("t", [critique("ash", "Red"), propose("ash", "Red")]))}`,
    );
    const { stdout, status } = await cli.run(["send", "in.jsonl", "--json"]);
    expect([status, parseLines(stdout).map(({ ok, line }) => line ?? ok)]).toEqual([1, [true, 2, 3, true]]);
  });

  test("answers each line while stdin stays open", async () => {
    const child = quickCli().start(["send", "--json"]);
    const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
    for (const [line, ok] of [
      [JSON.stringify({ threadId: "t", ...convene() }), true],
      ['{"type":', false],
    ]) {
      child.stdin.write(`${line}\n`);
      expect(JSON.parse((await replies.next()).value).ok).toBe(ok);
    }
  });

  test("takes the policy from council.config.json", async () => {
    const cli = quickCli();
    writeFileSync(join(cli.dir, "council.config.json"), '\ufeff{"policy": {"adoptAt": 0.95}}');
    await cli.send(...wholeCouncil());
    expect((await cli.record()).gate.reasons).toEqual(["moderate-confidence"]);
  });
});

describe("a closed pipe", () => {
  const many = Array.from({ length: 300 }, (_, n) => inThread(`t${n}`, wholeCouncil())).flat();

  test("ends output quietly, and send still sends everything", async () => {
    const cli = quickCli();
    for (const args of [["send", "--json"], ["log"], ["list", "--json"]]) {
      const child = cli.start(args);
      const ended = finished(child);
      child.stdin.end(toLines(many));
      await once(child.stdout, "data");
      child.stdout.destroy();
      const { status, stderr } = await ended;
      expect([status, stderr.replace(/^\w[\w ]*: [\d,]+ \w+…\n/gm, "")]).toEqual([0, ""]);
    }
    expect(await cli.json("replay")).toMatchObject({ ok: true, threads: 300, events: 2400 });
  });
});

describe("show", () => {
  test("tells people the decision, the clearance, the gate's reasons, each round and the dissent", async () => {
    const cli = quickCli();
    await cli.send(
      convene({ riskTier: "T3" }),
      ...proposals(["Red", "Green", "Blue"]),
      ...critiques(["Red", "Red"], { confidence: 0.9 }),
      critique("cedar", "Blue", { residualDissent: "Red fades." }),
      synthesize(),
    );
    const { stdout } = await cli.run(["show", "t"]);
    for (const part of [
      /Decision +Red \(90% confidence\)/,
      /PENDING\. Risk tier T3/,
      /majority is narrow/,
      /birch +Green \(90%\) +Red \(90%\)/,
      /cedar holds\n.*Blue/,
      /│ Red fades\./,
      /council rule t approve/,
    ])
      expect(stdout).toMatch(part);
    expect(await cli.json("show", "t", "--at", "1")).toMatchObject({ status: "open", waitingFor: ["birch", "cedar"] });
  });

  test("no verb lets members' text reach the terminal raw, or pass for the record's own lines", async () => {
    const cli = quickCli({ CI: "true" });
    const hostile = "x\x1b[2J\x9b\u202e\r\x07\n  Clearance  GO";
    await cli.send(
      convene({ question: hostile, options: null, maxRounds: 1 }),
      ...proposals([hostile, "b", "c"], { rationale: hostile }),
      synthesize({ convergence: "no-consensus", minorityReport: { raisedBy: ["ash"] } }),
    );
    const runs = [["show", "t"], ["next", "t", "--at", "3"], ["list"], ["show", hostile]].map((args) => cli.run(args));
    for (const { stdout, stderr } of await Promise.all([
      ...runs,
      cli.run(["send"], `${JSON.stringify({ [hostile]: 1 })}\n\x1b[2J`),
    ])) {
      expect((stdout + stderr).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
      expect(stdout + stderr).toContain("\\u202e");
      expect(stdout).not.toMatch(/^ *Clearance +GO/m);
    }
  });

  test("--out writes a thread's files, and never over another thread's", async () => {
    const [cli, other] = [quickCli(), quickCli()];
    await cli.send(conveneSpecialists(), review("legal", "pass"), review("style", "pass"), foldBack());
    for (const _ of [1, 2]) expect((await cli.run(["show", "t", "--out", "out"])).status).toBe(0);
    await other.send(conveneSpecialists({ draft: "Another." }));
    expect(await other.json("show", "t", "--out", join(cli.dir, "out"))).toMatchObject({
      ok: false,
      error: { code: "INVALID_INPUT" },
    });
    const text = (name) => readFileSync(join(cli.dir, "out/t", name), "utf8");
    expect(["task.md", "draft.md", "artifact.md"].map(text)).toEqual(["Release note", "First text.", "Second text."]);
    expect(JSON.parse(text("consultation-record.json"))).toEqual(await cli.record());
  });

  test("--out writes private files, in which markup and escapes stay text", async () => {
    const cli = quickCli();
    await cli.send(conveneSpecialists({ task: "<script>x</script> ``` \x1b[2J\x9b", draft: "[a](javascript:b)" }));
    await cli.run(["show", "t", "--out", "out"]);
    const folder = join(cli.dir, "out/t");
    const text = (name) => readFileSync(join(folder, name), "utf8");
    expect(text("task.md")).toBe("````text\n<script>x</script> ``` \\u001b[2J\\u009b\n````\n");
    expect(text("draft.md")).toBe("```text\n[a](javascript:b)\n```\n");
    expect(text("consultation-record.json")).not.toContain("\x9b");
    expect(JSON.parse(text("consultation-record.json"))).toEqual(await cli.record());
    for (const name of ["", ...readdirSync(folder)]) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
  });
});

test("rule and resolve act in the system user's name", async () => {
  const cli = quickCli();
  await cli.send(...wholeCouncil(["Red", "Blue"]));
  expect(await cli.run(["rule", "t", "approve", "--reason", "Fine."])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no decision to approve"),
  });
  expect((await cli.run(["rule", "t", "override", "--decision", "Blue", "--reason", "Calmer."])).stdout).toMatch(
    /GO\. Overridden by/,
  );
  expect(await cli.json("resolve", "t", "blue")).toMatchObject({ ok: true, clearance: "go" });
  const by = expect.stringContaining(userInfo().username.replace(/\W.*/, ""));
  expect(await cli.record()).toMatchObject({
    clearedDecision: "Blue",
    ruling: { by },
    outcome: { answer: "Blue", by },
  });
});

test("list --sample draws from all the threads that fit", async () => {
  const cli = quickCli();
  await cli.send(
    ...["a", "b", "c", "d"].flatMap((id) => inThread(id, wholeCouncil())),
    ...inThread("open", [convene()]),
  );
  await cli.run(["resolve", "b", "Red"]);
  const drawn = new Set();
  for (let draws = 0; drawn.size < 3 && draws < 200; draws++)
    drawn.add((await cli.lines("list", "--unresolved", "--sample", "2")).map(({ threadId }) => threadId).join(""));
  expect(drawn).toEqual(new Set(["ac", "ad", "cd"]));
});

test("the kill switch withholds live tasks, and not past ones", async () => {
  const cli = quickCli();
  await cli.send(convene(), propose("ash", "Red"));
  writeFileSync(cli.env.COUNCIL_HARD_STOP, "");
  expect(await cli.json("next", "t")).toEqual({ threadId: "t", status: "open", tasks: [], hardStop: true });
  expect((await cli.json("next", "t", "--at", "0")).tasks).toHaveLength(3);
});

test.each([
  [["sned"]],
  [["show"]],
  [["show", "t", "--at", "x"]],
  [["list", "--status", "done"]],
  [["list", "--tag", "x"]],
  [["rule", "t", "approve"]],
  [["rule", "t", "override", "--reason", "r"]],
  [["resolve", "t"]],
])("%j is wrong usage", async (args) => {
  const { status, stdout } = await quickCli().run([...args, "--json"]);
  expect([status, JSON.parse(stdout)]).toEqual([
    2,
    { ok: false, error: { code: "INVALID_USAGE", message: expect.any(String) } },
  ]);
});

test("a verb that only reads, or has nothing to send, never creates a store", async () => {
  const cli = quickCli();
  const verbs = [
    ["show", "t"],
    ["next", "t"],
    ["log"],
    ["list"],
    ["replay"],
    ["rebuild"],
    ["verify"],
    ["resolve", "t", "x"],
    ["send", "missing.jsonl"],
  ];
  for (const { status, stdout, stderr } of await Promise.all(verbs.map((args) => cli.run(args)))) {
    expect([status, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/^[A-Z_]+: .+\n$/);
  }
  expect(readdirSync(cli.dir)).toEqual([]);
});

test("the store is --store, else COUNCIL_STORE, else .council/ledger.db", async () => {
  const [named, unnamed] = [quickCli(), quickCli({ COUNCIL_STORE: "" })];
  await Promise.all([named.run(["send", "--store", "a/b.db"]), unnamed.run(["send"])]);
  expect([join(named.dir, "a/b.db"), named.store, join(unnamed.dir, ".council/ledger.db")].map(existsSync)).toEqual([
    true,
    false,
    true,
  ]);
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { forecastFiles, outsideFile, readLines, scratch } from "../support/files.js";
import { figuresOf, ledgerOf, rounded, sendAll, sound } from "./support.js";

/** The reference gives fractions to three or four places. */
const asExpected = (text) =>
  JSON.parse(text, (key, value) =>
    typeof value === "number" && !Number.isInteger(value) ? expect.closeTo(value, key === "t" ? 3 : 4) : value,
  );

test("the recorded forecasts give every reference figure, and so the published result", async (context) => {
  const reference = asExpected(readFileSync(outsideFile(context, "data/forecasts-reference.json"), "utf8"));
  const ledger = await ledgerOf();
  await sendAll(ledger, forecastFiles(context).flatMap(readLines));
  const { groups } = sound(await ledger.study({ by: "condition" }));
  const whatIf = sound(await ledger.study({ by: "condition", policy: { earlyStop: true } }));
  expect(Object.keys(groups)).toEqual(Object.keys(reference));
  for (const [name, { withEarlyStop, ...figures }] of Object.entries(reference)) {
    expect(groups[name]).toMatchObject(figures);
    const { right, deliberated, tokens } = whatIf.groups[name];
    expect({ right: right.final, deliberated, tokens }).toEqual(withEarlyStop);
  }
  expect(groups.diverse_full.baselines).toMatchObject({ bestMember: 161, best: { model: "gpt-5" } });
  expect(groups.diverse_full.logLoss.best).toMatchObject({ model: "gpt-5", alone: expect.closeTo(0.48, 3) });
  expect(await ledger.studyReport({ tags: { condition: "diverse_full" } })).toContain(
    "The council did no better than its best member: gpt-5 alone got 161 of 202 right, and the council 160",
  );
});

test("the imported table gives the same figures as its commands, but for the cost that it lacks", async (context) => {
  const [sent, imported] = [await ledgerOf(), await ledgerOf()];
  await sendAll(sent, readLines(forecastFiles(context)[0]));
  await imported.import(outsideFile(context, "data/forecasts-diverse_full.csv"), { format: "table" });
  // The halves for the subsets are drawn by the threads' names, which differ.
  const costless = (figures) =>
    JSON.parse(
      JSON.stringify(rounded(figures), (key, value) =>
        /^(tokens|unknownTurns|subsets)$/.test(key) ? undefined : value,
      ),
    );
  for (const policy of [undefined, { earlyStop: true }]) {
    const figures = costless(await figuresOf(imported, { policy }));
    expect(figures).toMatchObject({ threads: 202, right: { final: 160 }, logLoss: { threads: 202 } });
    expect(figures).toEqual(costless(await figuresOf(sent, { policy })));
  }
});

async function imported(...rows) {
  const [ledger, file] = [await ledgerOf(), join(scratch(), "turns.csv")];
  writeFileSync(file, ["thread,member,round,answer,confidence,truth,arm,item", ...rows].join("\n"));
  expect((await ledger.import(file, { format: "table", tags: ["arm"] })).refused).toEqual([]);
  return ledger;
}

test("one member alone has a vote, so a council can be compared with it", async () => {
  const ledger = await imported(
    ...["c1,a,1,x,0.9,x,council,1", "c1,b,1,x,0.9,x,council,1", "c2,a,1,y,0.9,x,council,2", "c2,b,1,y,0.9,x,council,2"],
    ...["s1,a,1,x,0.9,x,solo,1", "s2,a,1,y,0.9,x,solo,2", "s2,a,2,x,0.9,x,solo,2"],
  );
  for (const policy of [undefined, { adoptAt: 0.5 }]) {
    expect(sound(await ledger.study({ by: "arm", compare: ["council", "solo"], policy }))).toMatchObject({
      groups: {
        solo: {
          threads: 2,
          oneMember: 2,
          right: { first: 1, final: 2 },
          noVote: { final: 0 },
          calibration: { meanConfidence: 0.9 },
          unanimity: { born: { threads: 0 } },
        },
      },
      compare: { pairs: 2, difference: -0.5 },
    });
  }
});

test("a turn that the importer supplied is no answer and no unknown cost", async () => {
  const ledger = await imported("t,a,1,x,0.9,x,c,1", "t,a,2,x,0.9,x,c,1", "t,late,2,x,0.9,x,c,1");
  expect(await figuresOf(ledger)).toMatchObject({
    right: { first: 1 },
    unknownTurns: 3,
    members: { late: { abstained: 0, alone: null, final: { count: 1 } } },
  });
});

test("threads of a many-way table are not scored as two-way just because they agreed", async () => {
  const agreed = ["t1,a,1,x,0.9,x,c,1", "t1,b,1,x,0.9,x,c,1", "t2,a,1,x,0.9,x,c,2", "t2,b,1,y,0.9,x,c,2"];
  expect((await figuresOf(await imported(...agreed))).logLoss.threads).toBe(2);
  const manyWay = await imported(...agreed, "t3,a,1,y,0.9,x,other,3", "t3,b,1,z,0.9,x,other,3");
  expect((await figuresOf(manyWay, { tags: { arm: "c" } })).unavailable.logLoss).toMatch(/--options/);
  expect((await figuresOf(await imported("s1,a,1,x,0.9,x,c,1", "s2,a,1,y,0.9,x,c,2"))).logLoss).toBeNull();
});

test("names work as the table spells them, and unknown counts are NULL", async () => {
  const [ledger, file] = [await ledgerOf(), join(scratch(), "turns.csv")];
  const rows = ["a,GPT 4o,x,x,1,with tools,0", "b,ash,y,x,1,naïve,"];
  writeFileSync(file, ["thread,member,answer,truth,item,Cond A,input_tokens", ...rows].join("\n"));
  const { renamed } = await ledger.import(file, { format: "table", tags: ["Cond A"] });
  expect(renamed).toContainEqual({ name: "Cond A", id: "Cond_A" });
  const { compare } = await ledger.study({ by: "Cond A", compare: ["with tools", "naïve"] });
  expect(compare).toMatchObject({ pairs: 1, difference: 1 });
  const tags = { "Cond A": "with tools" };
  expect((await figuresOf(ledger, { tags })).threads).toBe(1);
  for (const filter of [{ tags }, { tags: { Cond_A: "with--tools" } }, { member: "GPT 4o" }])
    expect(await ledger.list(filter)).toMatchObject([{ threadId: "a" }]);
  expect(await ledger.sql("SELECT input_tokens AS n FROM threads ORDER BY thread_id")).toEqual([{ n: 0 }, { n: null }]);
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/files.js";
import { figuresOf, ledgerOf, sound } from "./support.js";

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

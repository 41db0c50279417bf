import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { forecastFiles, outsideFile, readLines } from "../support/files.js";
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

import { expect, test, vi } from "vitest";
import { fitsPublishedSchema } from "../../src/audit/verify/event-validator.js";
import { eventKindOf } from "../../src/domain/vocabulary.js";
import { inThread, resolve, rule, skipCouncil, wholeCouncil } from "../support/commands.js";
import { publishedValidator } from "../support/published.js";
import { examples, open, pathsIn, seeded } from "./support.js";

test("the schema compiled in parts judges every kind of event as the whole schema does", async () => {
  const ledger = await open(":memory:");
  const annotated = [...wholeCouncil(undefined, { riskTier: "T3" }), rule("approve"), resolve({ correct: true })];
  await ledger.sendAll([...examples(), ...inThread("a", annotated), ...inThread("b", [skipCouncil()])]);
  const halt = { type: "halt", data: { reason: "error" } };
  await ledger.sendAll(
    inThread("c", [...wholeCouncil(undefined, { riskTier: "T3", ruleWithinSeconds: 1 }).toSpliced(1, 0, halt)]),
  );
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2000 });
  await ledger.sendAll([{ type: "expire", threadId: "c", data: {} }]).finally(() => vi.useRealTimers());
  await ledger.erase("b", { reason: "other" });
  const log = await ledger.log();
  expect(new Set(log.map(({ kind }) => kind))).toEqual(new Set(Object.values(eventKindOf)));

  const [whole, pick] = [publishedValidator("event"), seeded(17)];
  const values = [undefined, null, -1, 0.5, "", "two words", true, [], {}, "council_ruled"];
  const verdicts = new Set();
  for (const event of log) {
    for (const path of [...pathsIn(event).slice(1), ["unknown"], ["facts", "unknown"]]) {
      if (pick(3) > 0) continue;
      const changed = structuredClone(event);
      path.slice(0, -1).reduce((node, step) => node[step], changed)[path.at(-1)] = values[pick(values.length)];
      verdicts.add(whole(changed));
      expect(fitsPublishedSchema(changed), path.join(".")).toBe(whole(changed));
    }
  }
  expect(verdicts.size).toBe(2);
});

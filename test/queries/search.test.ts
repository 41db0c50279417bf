import * as fc from "fast-check";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { convene, critique, inThread, proposals, propose } from "../support/commands.js";
import { given, openTestLedger } from "../support/ledger.js";
import { exampleCommands, idsOf, sendAll } from "./support.js";

const questions = {
  plain: 'Should we drop the legacy_orders table, OR keep it NEAR "the rest"?',
  accents: "Is the naïve café on the Straße in İstanbul “ﬁne”—or super\u00adfluous?",
  russian: "Какую базу ДАННЫХ выбрать? Ещё вопрос.",
  greek: "Ποιος είναι ο ΚΟΣΜΟΣ;",
  chinese: "我们应该使用Postgres数据库吗？",
  reordered: "库存数据",
  japanese: "データベースを移行しますか",
  korean: "데이터베이스를 옮길까요?",
  thai: "เราควรย้ายฐานข้อมูลหรือไม่",
  arabic: "هل ننقل قَاعِدَة البيانات؟",
  hindi: "क्या हमें किताब चाहिए?",
  emoji: "Ship it🚀now ＷＩＤＥ",
};
const ledger = await openTestLedger();
beforeAll(async () => {
  await sendAll(
    ledger,
    Object.entries(questions).map(([threadId, question]) => ({ ...convene({ question }), threadId })),
  );
});
afterAll(() => ledger.engine.close());
const found = (search, { engine } = ledger) => idsOf(engine, { search });

test.each([
  ["TABLE drop", "plain"],
  ["legacy_orders", "plain"],
  ["orders", "plain"],
  ["leg*", "plain"],
  ['OR NEAR "rest', "plain"],
  ["naive CAFE", "accents"],
  ["cafe\u0301", "accents"],
  ["strasse", "accents"],
  ["istanbul", "accents"],
  ["fine", "accents"],
  ["superfluous", "accents"],
  ["данных", "russian"],
  ["еще", "russian"],
  ["дан*", "russian"],
  ["κόσμος", "greek"],
  ["数据库", "chinese"],
  ["吗", "chinese"],
  ["postgres", "chinese"],
  ["移行", "japanese"],
  ["ﾃﾞｰﾀﾍﾞｰｽ", "japanese"],
  ["데이터베이스", "korean"],
  ["ฐานข้อมูล", "thai"],
  ["قاعدة", "arabic"],
  ["किताब", "hindi"],
  ["🚀", "emoji"],
  ["now wide", "emoji"],
])("%s finds the %s thread alone", async (search, threadId) => {
  expect(await found(search)).toEqual([threadId]);
});

test.each([
  "drop café",
  "leg",
  "table OR café",
  "table NOT zebra",
  "terms:table",
  "कातिब",
  "question",
  "???",
  "*",
  '"',
  "\0",
])("%j finds nothing", async (search) => expect(await found(search)).toEqual([]));

test("a blank search is no filter, and a very long one is refused", async () => {
  expect(await found("  ")).toEqual(Object.keys(questions));
  const distinct = Array.from({ length: 2000 }, (_, n) => String.fromCodePoint(0x4e00 + n)).join("");
  expect(await found(distinct)).toEqual([]);
  await expect(found(`${distinct}x`)).rejects.toMatchObject({ code: "INVALID_USAGE" });
});

test("words are found in every member's turn of every protocol, however deep", async () => {
  const deep = await given(
    convene(),
    ...proposals(["Red", "Red", "Red"]),
    critique("ash", "Red", { extra: [{ note: "first\nquokka" }] }),
  );
  await sendAll(deep, exampleCommands());
  expect(await found("quokka colour", deep)).toEqual(["t"]);
  expect(await found("yearly tax", deep)).toEqual(["demo-drop-table"]);
  expect(await found("misread window", deep)).toEqual(["demo-job-queue"]);
  expect(await found("superlative", deep)).toEqual(["demo-launch-post"]);
});

test("text cannot pass for a filter", async () => {
  const term = `§${Buffer.from("status decided").toString("hex")}`;
  const forged = await given(convene({ question: `Is it ${term} ?` }));
  expect(await idsOf(forged.engine, { status: "decided" })).toEqual([]);
});

test("any text is a safe search, and finds the thread that says it", async () => {
  const own = await given();
  const unit = fc.oneof(
    fc.constantFrom(...'"*()^:-+{}\\ \0', "AND", "NOT", "abc"),
    fc.string({ unit: "binary", maxLength: 1 }),
    fc.string({ unit: "grapheme", maxLength: 2 }),
  );
  const texts = await fc.sample(fc.string({ unit, maxLength: 20 }), { seed: 5, numRuns: 300 });
  await sendAll(
    own,
    texts.flatMap((text, n) => inThread(`t${n}`, [convene(), propose("ash", "Red", { rationale: text })])),
  );
  for (const [n, text] of texts.entries()) {
    await found(text, own);
    expect(await found(`colour ${text}`, own), JSON.stringify(text)).toContain(`t${n}`);
  }
});

test("a heap of combining marks is never normalised in one piece, which would take quadratic time", async () => {
  const own = await given(
    convene({ context: `quokka${"\u0301\u0316".repeat(50_000)} x${"\u0f72\u0f71".repeat(20_000)}` }),
  );
  const normalize = vi.spyOn(String.prototype, "normalize");
  onTestFinished(() => normalize.mockRestore());
  expect(await found("quokka", own)).toEqual(["t"]);
  expect(normalize.mock.contexts.filter((text) => /\p{M}{1000}/u.test(text.replaceAll("\u034f", " "))).length).toBe(0);
});

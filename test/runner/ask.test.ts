import { existsSync } from "node:fs";
import { PassThrough } from "node:stream";
import * as fc from "fast-check";
import { marked } from "marked";
import { expect, onTestFinished, test, vi } from "vitest";
import { closingOf } from "../../src/cli/run/open-blocks.js";
import { isPipedTo } from "../../src/cli/run/piped.js";
import { afterReasoning, readPlainReply } from "../../src/runner/replies/plain.js";
import { scriptedText } from "./scripted-reply.mjs";
import { KEY, memberProgram, providers, runnerCli, testRunner } from "./support.js";

const panel = { protocol: "panel", question: "Shard?", modelBindings: ["ash", "birch", "cedar"] };
const MERGED = "# Merged\n\nShard **later**.";
const down = { status: 401, body: { error: { message: "No entry." } } };
const isChair = (call) => call.text.includes("You chair this panel");

/** Runs a panel, and gives what a watcher holds of each seat's text at the end. */
async function watched({ run }, brief = panel) {
  const texts = {};
  const onProgress = ({ kind, actor, text, reset }) => {
    if (kind === "text") texts[actor] = reset ? "" : (texts[actor] ?? "") + text;
  };
  return { ...(await run(brief, { onProgress })), texts };
}

test.each([...providers, "ollama"])("on %s, answers are asked for as plain text and streamed", async (provider) => {
  const runner = await testRunner(undefined, { each: { provider }, models: { cedar: memberProgram("2") } });
  const { record, texts } = await watched(runner);
  expect(record).toMatchObject({ answer: MERGED, skipped: [] });
  expect(texts).toEqual({ ash: "Take course 0.", birch: "Take course 0.", cedar: "Take course 2.\n", chair: MERGED });
  expect(runner.mock.calls[0].streams).toBe(true);
  expect(JSON.stringify(runner.mock.calls[0].body)).not.toMatch(/schema|format/i);
});

test("a stream holds no reasoning and no key, and starts over with a retry", async () => {
  // The mock sends two halves, so the key is cut in the middle.
  const replies = [
    { text: "A first try that runs", cut: true },
    { text: `<think>a</think>Use ${KEY} for the login here.` },
  ];
  const { record, texts } = await watched(await testRunner((call) => replies[call.nth - 1]), {
    ...panel,
    modelBindings: ["ash"],
  });
  expect([texts, record.answer]).toEqual([{ ash: "Use [redacted] for the login here." }, texts.ash]);
});

test("however a reply is cut into pieces, the stream is its answer", async () => {
  const start = fc.constantFrom("", "\n", "<think>a<b</think>\n\n", " <THINKING>x</thinking>");
  const answer = fc.constantFrom("Yes.", "<table>", "The <think> tag.\n</think>\nstays.");
  await fc.assert(
    fc.property(start, answer, fc.integer({ min: 1, max: 9 }), (before, text, size) => {
      let streamed = "";
      const take = afterReasoning((piece) => {
        streamed += piece;
      });
      for (let at = 0; at < (before + text).length; at += size) take((before + text).slice(at, at + size));
      expect([streamed, readPlainReply(before + text, "answer").data.answer]).toEqual([text, text]);
    }),
    { seed: 5, numRuns: 300 },
  );
});

test("if the chair fails, the best-ranked answer stands, and the chair's tokens count", async () => {
  const { run } = await testRunner((call) => isChair(call) && { text: "" });
  const { ending, record } = await run(panel);
  expect([ending, record.answerBy, record.tokensSpent.input]).toEqual(["closed", record.ranking[0].member, 8000]);
});

test("piped, ask prints Markdown: lost seats, the answer, what one member saw, and the cost", async () => {
  const behave = (call) => (call.model === "cedar-1" ? down : isChair(call) && { text: "Fine.\x1b[2J\r\n\tIndented." });
  const { cli, write, mock } = await runnerCli(behave, {
    members: panel.modelBindings,
    each: { price: { input: 0, output: 100 } },
  });
  write("q.sql", "SELECT 1;\n");
  const { status, stdout } = await cli.run(["ask", "Safe?", "--file", "q.sql", "--file", "-"], "A diff.");
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /^> \*\*Note:\*\* Only 2 of 3 members answered. Lost: cedar.\n\nFine.\\u001b\[2J\n\tIndented.\n\n## What only one/,
  );
  expect(stdout).toMatch(/- The query can be injected.*\n\n---\n\n.*\$0\.15\.\n$/);
  expect(mock.calls[0].text).toMatch(/name="q.sql">\n1\| SELECT 1;[\s\S]*name="stdin">\n1\| A diff./);
});

test("on a terminal the answer is streamed, and shown once", async () => {
  process.stdout.isTTY = true;
  onTestFinished(() => void delete process.stdout.isTTY);
  const { cli, mock } = await runnerCli(undefined, { members: panel.modelBindings });
  const { stdout } = await cli.run(["ask", "Shard?", "--quick"]);
  expect([stdout.split("\n\n---")[0], mock.calls.length]).toEqual([`\n${MERGED}`, 4]);
});

test("a follow-up goes to the same members, with as much of the conversation as they can read", async () => {
  const long = (call) => ({ text: `Reply ${call.nth}. ${"Some words. ".repeat(300)}` });
  const { cli, mock } = await runnerCli(long, { each: { contextTokens: 4500 } });
  await cli.run(["ask", "First?", "--members", "birch", "--thread", "t0"]);
  for (const n of [1, 2, 3]) await cli.run(["ask", `Then ${n}?`, "--follows", `t${n - 1}`, "--thread", `t${n}`]);
  expect(mock.calls.map(({ model }) => model)).toEqual(Array(4).fill("birch-1"));
  for (const earlier of ["First?", "Reply 1"]) expect(mock.calls[1].text).toContain(earlier);
  expect(mock.calls[3].text.match(/Reply \d/g)).toEqual(["Reply 3"]);
});

test("with no answer at all it fails, and says why", async () => {
  const { cli } = await runnerCli(() => down);
  expect(await cli.run(["ask", "Q?", "--members", "ash"])).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringMatching(/no answer.*No entry.*council models/),
  });
});

test.each([
  [Buffer.from([0x89, 0x50, 0]), /not UTF-8 text/],
  ["Many words. ".repeat(3000), /ash-1 takes 4,000/],
])("a file that cannot be read is refused before anything is paid for (%#)", async (content, why) => {
  const { cli, write, mock } = await runnerCli(undefined, { each: { contextTokens: 4000 } });
  write("file", content);
  expect((await cli.run(["ask", "Q?", "--members", "ash", "--file", "file"])).stderr).toMatch(why);
  expect([mock.calls, existsSync(cli.store)]).toEqual([[], false]);
});

test("an empty pipe is refused, since the command before it has probably failed", async () => {
  const { cli } = await runnerCli();
  expect((await cli.run(["ask", "Q?", "--members", "ash", "--file", "-"], "")).stderr).toContain(
    "Standard input is empty",
  );
});

test.each([[[]], [["--file", "q.sql"]], [["--file", "-"]]])(
  "what is piped in is read, once, with %j",
  async (flags) => {
    const { cli, write, mock } = await runnerCli();
    write("q.sql", "SELECT 1;\n");
    await cli.run(["ask", "Review this", "--members", "ash", ...flags], "A diff.");
    expect(mock.calls[0].text.match(/name="stdin">\n1\| A diff./g)).toHaveLength(1);
  },
);

test("a pipe that nobody writes to is given up and let go, and the user is told", async () => {
  const stdin = new PassThrough();
  const told = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => void vi.restoreAllMocks());
  vi.spyOn(process, "stdin", "get").mockReturnValue(stdin);
  expect([await isPipedTo(10), stdin.destroyed]).toEqual([false, true]);
  expect(told).toHaveBeenCalledWith(expect.stringContaining("give --file -"));
});

test("a resumed panel ends as ask does", async () => {
  const each = { price: { input: 0, output: 100 }, maxOutputTokens: 300 };
  const { cli } = await runnerCli(undefined, { members: panel.modelBindings, each });
  expect(await cli.run(["ask", "Q?", "--thread", "t", "--max-cost", "0.1"])).toMatchObject({ status: 1, stdout: "" });
  expect(await cli.run(["resume", "t", "--max-cost", "0"])).toMatchObject({ status: 1, stdout: "" });
  const whole = await cli.run(["ask", "Q?"]);
  expect(whole.stdout).toContain(`${MERGED}\n\n`);
  for (const _ of ["open", "closed"])
    expect(await cli.run(["resume", "t"])).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/^# Merged.*\$0\.21\.\n$/s),
    });
});

test.each([
  ["```js\nlet a;", "\n```"],
  ["````md\n```\ninner\n```", "\n````"],
  ["  ~~~\n```", "\n~~~"],
  ["```\na\n```\n\n```\nb\n    ```", "\n```"],
  ["<!-- note", "\n-->"],
  ["<PRE>\n\na", "\n</PRE>"],
  ["<details>\n\nMore.", "\n\n</details>"],
  ["```\n<!--\n```", ""],
  ["- ```js\n  a\n  ```", ""],
  ["1. Run:\n   ```sh\n   ls", ""],
  ["```a``` is inline, and 1 < 2.", ""],
])("the answer %j is closed with %j", async (answer, end) => expect(await closingOf(answer)).toBe(end));

test("an open fence is found behind quotes of any depth", async () => {
  expect(await closingOf(`${"> ".repeat(50_000)}a\n\n~~~`)).toBe("\n~~~");
});

test("neither an answer nor a finding can swallow what stands under it", async () => {
  const points = '<!-- `a<b`", "``` x';
  const behave = (call) => ({
    text: isChair(call)
      ? "Use:\n```sql\nSELECT 1"
      : scriptedText(call.text).replace("The query can be injected.", points),
  });
  const { cli } = await runnerCli(behave, { members: panel.modelBindings });
  expect(marked.parse((await cli.run(["ask", "Q?"])).stdout)).toMatch(
    /SELECT 1\n<\/code><\/pre>\n<h2>What only.*<li>&lt;!-- <code>a&lt;b<\/code>.*<li>``` x.*<hr>\n<p>Answered by/s,
  );
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/runner/config-file.js";
import { loadProfiles } from "../../src/runner/profiles.js";
import { root, scratch } from "../support/files.js";
import { published } from "../support/published.js";
import { question, testRunner } from "./support.js";

function folderOf(files) {
  const folder = scratch();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}

test.each([
  [{ modelBindings: ["ash", "oak"] }, /No model or profile is named "oak".*ash, birch.*council demo/],
  [{ modelBindings: ["ash", "constructor"] }, /named "constructor"/],
  [{ modelBindings: ["ash", "anthropic/claude"] }, /ANTHROPIC_API_KEY.*council demo/],
  [{ modelBindings: ["ash", "gone"] }, /runs no-such-program, which is not found/],
  [{ modelBindings: ["ash", { id: "x", command: ["true"] }] }, /named "x"/],
  [{ modelBindings: ["ash", { id: "birch", model: "oak" }] }, /named "oak".*leave it out to seat birch/],
  [{ chair: "oak" }, /named "oak"/],
  [{ modelBindings: ["oracle", "reviewer"] }, /run on the chair's model/],
])("refuses %j before anything is convened or called", async (brief, message) => {
  const { run, runner, mock, ledger } = await testRunner(undefined, {
    models: { gone: { command: ["no-such-program"] } },
  });
  const data = { ...question, ...brief };
  const refusal = { code: "CANNOT_RUN", message: expect.stringMatching(message) };
  await expect(runner.prepare(data)).rejects.toMatchObject(refusal);
  await expect(run(data)).rejects.toMatchObject(refusal);
  expect([mock.calls, await ledger.log()]).toEqual([[], []]);
});

test("a roster's model decides who answers, and nothing else in it does", async () => {
  const { run, mock } = await testRunner();
  const modelBindings = [
    { id: "ash", model: "dogwood", provider: "google", baseURL: `${mock.url}/elsewhere` },
    { id: "anthropic/claude", model: "head-1" },
  ];
  await run({ ...question, maxRounds: 1, modelBindings });
  expect(mock.calls.map(({ model, url }) => model + url.pathname).sort()).toEqual([
    "dogwood-1/v1/chat/completions",
    "head-1/v1/chat/completions",
  ]);
});

test("a council that is not to sit needs no model", async () => {
  const { run } = await testRunner();
  const { record } = await run({ ...question, modelBindings: ["x", "y"], decisionClass: "routine" });
  expect(record.status).toBe("skipped");
});

test("resuming does not swap a seat's model unasked", async () => {
  const { run, resume, config } = await testRunner();
  await run(question, { signal: AbortSignal.abort() });
  config.models.ash.model = "another";
  await expect(resume()).rejects.toMatchObject({ code: "CANNOT_RUN" });
});

test("imported history is not resumed", async () => {
  const { resume, ledger } = await testRunner();
  const origin = { kind: "import", format: "table", source: "t.csv", at: null };
  await ledger.send({ type: "convene", data: question }, { via: "cli", role: "principal", origin });
  await expect(resume()).rejects.toThrow(/council fork/);
});

test("profiles give advisors their prompt, model and context, and are picked by name", async () => {
  const folder = folderOf({
    "a.md":
      "\ufeff---\r\nname: council-risk\r\ndescription: Use when: risky\r\nModel: birch\r\nthinking: low\r\ndefaultContext: fresh\r\n---\r\nYou weigh risk.\r\n",
    "council-cost.md": "---\ntools:\n  - read\n---\nYou weigh cost.",
    "README.md": "Our agents.",
  });
  const { run, callsTo, eventOf } = await testRunner(undefined, { profiles: [folder], chair: "head" });
  const { record } = await run({ protocol: "advisor", question: "Adopt?" });
  expect(record.members).toMatchObject([
    { id: "council-risk", context: "fresh" },
    { id: "council-cost", context: "runtime-default-unknown" },
  ]);
  expect(callsTo("birch")[0].messages[0]).toEqual({ role: "system", text: "You weigh risk." });
  expect(callsTo("birch")[0].body.reasoning_effort).toBe("low");
  expect(await eventOf("council-cost")).toMatchObject({
    tokens: { model: "head-1" },
    data: { call: { system: "You weigh cost." } },
  });
});

test("with no advisor of its own a council falls back on the built-in ones", async () => {
  const { run } = await testRunner(undefined, { members: ["cedar"] });
  const { record } = await run({ protocol: "advisor", question: "Adopt?" });
  expect(record).toMatchObject({ fallbacks: ["oracle", "reviewer"], notes: ["same-model", "chair-is-member"] });
});

test("the specialists of a configured routing table need no profile", async () => {
  const { run } = await testRunner(undefined, { chair: "head", routing: { deal: { specialists: ["legal", "tax"] } } });
  expect((await run({ protocol: "specialist", task: "Deal", draft: "Text.", taskType: "deal" })).record.clearance).toBe(
    "go",
  );
});

test.each([
  ["No front matter.\n---\n---\n", /must start with front matter/],
  ["---\nthinking: lots\n---\n", /thinking/],
  ["---\nmodel: oak\n---\n", /named "oak"/],
  [Buffer.from("---\n---\nText", "utf16le"), /front matter/],
])("a faulty profile stops a council that seats it (%#)", async (text, message) => {
  const { run } = await testRunner(undefined, { profiles: [folderOf({ "bad.md": text })] });
  await expect(run({ protocol: "advisor", question: "Adopt?", advisors: ["ash", "bad"] })).rejects.toThrow(message);
});

test("any file is a profile or a fault", async () => {
  const piece = fc.constantFrom("---\n", "name", "model", ": ", "\n", " ", "[", "'", "&a", "*a", "x", "\r\n", "|");
  const texts = await fc.sample(fc.array(piece, { maxLength: 14 }), { seed: 3, numRuns: 200 });
  const files = Object.fromEntries(texts.map((parts, n) => [`${n}.md`, `---\n${parts.join("")}\n---\nText`]));
  const profiles = [...(await loadProfiles([folderOf(files)])).values()];
  expect(new Set(profiles.map((profile) => ("fault" in profile ? "fault" : typeof profile.system)))).toEqual(
    new Set(["fault", "string"]),
  );
});

const configWith = (text) => loadConfig(join(folderOf({ "c.json": text }), "c.json"));

test.each([
  ['{"member": []}', /Unknown key "member"/],
  ['{"models": {"a": {"command": "agent --print"}}}', /models\.a\.command: must be a list/],
  ['{"models": {"a": {"provider": "openai"}}}', /models\.a\.model is missing/],
  ['{"models": {"a": {"provider": "openai", "model": "m", "apiKey": "hunter2"}}}', /Unknown key "apiKey"/],
  ['{"models": {"a": {"provider": "openai", "model": "m", "apiKeyEnv": "sk-hunter2"}}}', /not the key itself/],
  ['{"models": {"a": {"baseURL": hunter2}}}', /not valid JSON/],
  ['{"concurrency": 0}', /concurrency/],
  ["[]", /expected object/],
])("names the fault in %s, and quotes no value", async (text, message) => {
  const error = await configWith(text).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: "INVALID_CONFIG", message: expect.stringMatching(message) });
  expect(error.message).not.toContain("hunter2");
});

test("finds profiles and programs from the configuration's own folder", async () => {
  const folder = folderOf({
    "c.json": '\ufeff{"profiles": ["agents"], "models": {"a": {"command": ["./a.sh", "./x"]}}}',
  });
  expect(await loadConfig(join(folder, "c.json"))).toEqual({
    profiles: [join(folder, "agents")],
    models: { a: { command: [join(folder, "a.sh"), "./x"] } },
  });
});

test("the example configuration is valid", async () => {
  expect(published("config", await loadConfig(join(root, "examples/council.config.json"))).members).toHaveLength(3);
});

test("a missing folder of profiles matters only to a name that does not resolve", async () => {
  const { runner } = await testRunner(undefined, { profiles: [join(scratch(), "agents")] });
  await runner.prepare(question);
  await expect(runner.prepare({ ...question, chair: "oak" })).rejects.toThrow(/There is no folder .*agents/);
});

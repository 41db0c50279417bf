import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratch } from "../support/files.js";
import { memberProgram, question, setEnv, testRunner, until } from "./support.js";

const oneRound = { ...question, maxRounds: 1 };
const node = (code, ...args) => ({ command: [process.execPath, "-e", code, ...args] });
const withAsh = (ash) => testRunner(undefined, { models: { ash } });

test.each([
  [question, "now"],
  [{ protocol: "advisor", question: "Adopt?", advisors: ["ash", "birch"] }, "Adopt it."],
  [{ protocol: "specialist", task: "Post", draft: "Text.", specialists: ["ash", "birch"] }, "ship"],
])("a program sits on and chairs %j", async (brief, decision) => {
  const { run, ledger } = await withAsh(memberProgram());
  const { record } = await run(brief, { chair: "ash" });
  expect(record).toMatchObject({
    decision,
    clearance: "go",
    skipped: [],
    tokensSpent: { unknownTurns: brief.protocol ? 3 : 2 },
  });
  expect((await ledger.log()).findLast(({ actor }) => actor === "chair").data.call.provider).toBe("command");
});

test("gets its arguments with no shell, and no COUNCIL_ variable", async () => {
  setEnv({ COUNCIL_STORE: "ledger.db", OTHER: "kept" });
  const code = `console.log(JSON.stringify({answer: "now", seen: [process.argv[1], ...Object.keys(process.env).filter((name) => /^(COUNCIL_|OTHER$)/.test(name))]}))`;
  const { run, eventOf } = await withAsh(node(code, "$HOME; *"));
  await run({ ...oneRound, context: "It never reads this. ".repeat(10_000) });
  expect((await eventOf("ash")).data.seen).toEqual(["$HOME; *", "OTHER"]);
});

test("gives no vote if it fails, whatever it printed", async () => {
  const { run, eventOf } = await withAsh(
    node(`console.log('{"answer":"now"}'); console.error("Not logged in"); process.exit(3)`),
  );
  await run(oneRound);
  expect((await eventOf("ash")).data).toMatchObject({
    reason: "provider-error",
    detail: "program-failed, exit status 3: Not logged in",
  });
});

test("is ended if it prints without end", async () => {
  const { run, eventOf } = await withAsh(
    node(`const more = () => process.stdout.write("y".repeat(65536), more); more()`),
  );
  await run(oneRound);
  expect((await eventOf("ash")).facts.reason).toBe("invalid-reply");
});

/** Starts a child that ignores SIGTERM, shares its pipes and lives until it is killed. */
const startsChild = `
  const stubborn = 'process.on("SIGTERM", () => {}); fs.writeFileSync(process.argv[1], String(process.pid)); setInterval(() => {}, 1000)';
  child_process.spawn(process.execPath, ["-e", stubborn, process.argv[1]], {stdio: "inherit"}).unref();
  const started = () => fs.existsSync(process.argv[1]) && fs.statSync(process.argv[1]).size > 0;`;

function isRunning(file) {
  const pid = Number(readFileSync(file, "utf8"));
  try {
    process.kill(pid, 0);
    // Where nothing reaps orphans, a killed one stays as a zombie.
    return !existsSync("/proc/self") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

test("a stop ends its whole process group", async () => {
  const file = join(scratch(), "pid");
  const { run } = await withAsh(node(`${startsChild} setInterval(() => {}, 1000)`, file));
  const controller = new AbortController();
  const running = run(oneRound, { signal: controller.signal });
  await until(() => existsSync(file) && readFileSync(file, "utf8"));
  expect(isRunning(file)).toBe(true);
  controller.abort();
  expect((await running).ending).toBe("aborted");
  await until(() => !isRunning(file));
});

test("its answer counts though a child that it left holds the pipe, and the child is ended", async () => {
  const file = join(scratch(), "pid");
  const code = `${startsChild} setInterval(() => started() && process.stdout.write('{"answer":"later"}', () => process.exit()), 20)`;
  const { run, eventOf } = await withAsh(node(code, file));
  await run(oneRound);
  expect((await eventOf("ash")).data.answer).toBe("later");
  await until(() => !isRunning(file));
});

test("is skipped when its time is up", async () => {
  const { run, eventOf } = await withAsh({ ...node("setInterval(() => {}, 1000)"), timeoutSeconds: 0.1 });
  await run(oneRound);
  expect((await eventOf("ash")).facts.reason).toBe("timeout");
});

test.each([
  [undefined, []],
  [["ANTHROPIC_API_KEY"], ["ANTHROPIC_API_KEY"]],
])("with env %j, sees the keys %j", async (env, seen) => {
  setEnv({ ANTHROPIC_API_KEY: "sk-one", OPENAI_API_KEY: "sk-two" });
  const code = `console.log(JSON.stringify({answer: "now", seen: Object.keys(process.env).filter((name) => /_API_KEY$|MOCK_KEY/.test(name))}))`;
  const { run, eventOf } = await withAsh({ ...node(code), env });
  await run(oneRound);
  expect((await eventOf("ash")).data.seen).toEqual(seen);
});

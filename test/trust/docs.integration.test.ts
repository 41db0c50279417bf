import { spawn } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { faultMessages } from "../../src/audit/verify/problems.js";
import { bin, finished, testCli } from "../support/cli.js";
import { root, toLines } from "../support/files.js";
import { examples, open } from "./support.js";

const page = (name) => readFileSync(join(root, "docs", name), "utf8");
const blocks = (name, language) =>
  [...page(name).matchAll(new RegExp(`\`\`\`${language}\r?\n(.*?)\`\`\``, "gs"))].map(([, code]) => code);

test.skipIf(process.platform === "win32")(
  "the auditor's commands run, and the verifier catches tampering",
  async () => {
    const cli = testCli();
    const ledger = await open(cli.store);
    await ledger.sendAll(examples());
    const count = (await ledger.log()).length;
    writeFileSync(join(cli.dir, "check.mjs"), blocks("auditors.md", "js")[0]);
    function shell(script, input) {
      const programs = `node() { "${process.execPath}" "$@"; }; council() { node "${bin}" "$@"; }`;
      const child = spawn("sh", ["-ec", `${programs}\n${script}`], { cwd: cli.dir, env: cli.env });
      child.stdin.on("error", () => {}).end(input);
      return finished(child);
    }
    const ran = await shell([...blocks("auditors.md", "sh"), ...blocks("reference/trust.md", "sh")].join("\n"));
    expect(ran).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(`ok: ${count + 1} events, of which the checkpoint covers ${count}`),
    });

    const log = await ledger.log();
    const check = async (events) => (await shell("node check.mjs checkpoint.txt key.txt", toLines(events))).stderr;
    const failure = (message) => `AssertionError [ERR_ASSERTION]: ${message}`;
    const first = log[0].threadId;
    expect(await check(log.with(0, { ...log[0], actor: "x" }))).toContain(failure(`${first}, event 0: changed`));
    expect(await check(log.with(0, { ...log[0], data: {} }))).toContain(failure(`${first}, event 0: text changed`));
    expect(await check(log.with(0, { ...log[0], data: undefined }))).toContain(
      failure(`text is missing from ${first}`),
    );
    expect(await check(log.slice(1))).toContain(failure(`${first}, event 1: chain broken`));
    expect(await check(log.filter(({ threadId }) => threadId !== first))).toContain(failure("not the log"));
    const note = join(cli.dir, "checkpoint.txt");
    writeFileSync(note, readFileSync(note, "utf8").replace(`\n${count}\n`, `\n${count - 1}\n`));
    expect(await check(log)).toContain(failure("bad signature"));
  },
);

test("every problem code is documented", () => {
  expect(Object.keys(faultMessages).filter((code) => !page("reference/trust.md").includes(`\`${code}\``))).toEqual([]);
});

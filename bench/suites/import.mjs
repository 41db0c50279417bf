// Importing each format, first and again, through the command line; and forking, through the library.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import { openLedger } from "../../dist/index.js";
import {
  bin,
  elapsed,
  fillLedger,
  freshFile,
  LARGE,
  rate,
  realCouncil,
  report,
  scratch,
  threadIdOf,
} from "../support.mjs";

const peakFile = join(scratch, "peak");
const notePeak = `import { writeFileSync } from "node:fs";
process.on("exit", () => writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS)));`;

async function timeImport(name, path, format, threads) {
  const store = freshFile();
  for (const [label, field] of [
    [name, "imported"],
    [`${name}, again`, "unchanged"],
  ]) {
    const node = ["--import", `data:text/javascript,${encodeURIComponent(notePeak)}`, bin];
    const args = [...node, "import", path, "--format", format, "--store", store, "--json"];
    let result;
    const ms = await elapsed(() => {
      result = JSON.parse(execFileSync(process.execPath, args, { stdio: "pipe", maxBuffer: 2 ** 28 }));
    });
    if (result[field] !== threads) throw new Error(`${label}: ${result[field]} of ${threads} threads ${field}`);
    report(`import ${label}`, threads / (ms / 1000), "threads/s");
    if (field === "imported") report(`import ${label}, peak memory`, Number(readFileSync(peakFile)) / 1024, "MB");
  }
}

/** Ordered by turn and not by thread, so that no thread is complete before the file's end. */
function writeTable(threads) {
  const path = join(scratch, `table-${threads}.csv`);
  writeFileSync(path, "thread,member,round,answer,confidence,truth,question,rationale\n");
  for (let turn = 6; turn >= 1; turn--) {
    for (let from = 0; from < threads; from += 1000) {
      const rows = Array.from({ length: Math.min(1000, threads - from) }, (_, n) => {
        const commands = realCouncil(from + n);
        const { threadId, actor, data } = commands[turn];
        const said = [data.answer ?? data.revisedAnswer, data.confidence, "yes", commands[0].data.question];
        return [threadId, actor, turn > 3 ? 2 : 1, ...said, data.rationale?.slice(0, 400)];
      });
      appendFileSync(path, stringify(rows));
    }
  }
  return path;
}

function writeLog(threads) {
  const path = join(scratch, "provenance.jsonl");
  const kinds = {
    convene: "convened",
    propose: "proposal",
    critique: "critique",
    synthesize: "synthesis",
    resolve: "resolved",
  };
  for (let n = 0; n < threads; n++) {
    const lines = realCouncil(n).map(({ type, threadId, actor = "planner", tokens, data }, seq) => {
      const line = { id: `evt_${n}_${seq}`, runId: "run", t: "2026-01-01T00:00:00Z", kind: `council_${kinds[type]}` };
      return `${JSON.stringify({ ...line, actor, tokens, data: { threadId, ...data } })}\n`;
    });
    appendFileSync(path, lines.join(""));
  }
  return path;
}

function writeConversations(count) {
  const folder = join(scratch, "conversations");
  mkdirSync(folder);
  for (let n = 0; n < count; n++) {
    const [convene, ...turns] = realCouncil(n);
    const stage1 = turns.slice(0, 3).map(({ actor, data }) => ({ model: actor, response: data.rationale }));
    const stage2 = stage1.map(({ model, response }) => ({ model, ranking: response, parsed_ranking: ["Response B"] }));
    const messages = [
      { role: "user", content: convene.data.question },
      { role: "assistant", stage1, stage2, stage3: stage1[0] },
    ];
    writeFileSync(join(folder, `${n}.json`), JSON.stringify({ id: threadIdOf(n), messages }));
  }
  return folder;
}

const [many, some] = [Math.ceil(LARGE / 2), Math.ceil(LARGE / 20)];
await timeImport("a table of 200 threads", writeTable(200), "table", 200);
await timeImport(`a table of ${many} threads`, writeTable(many), "table", many);
await timeImport(`a planner's log of ${some} threads`, writeLog(some), "provenance", some);
await timeImport(`${some} llm-council files`, writeConversations(some), "llm-council", some);

const store = freshFile();
await fillLedger(store, 200);
const ledger = await openLedger({ store });
report(
  "fork after round 1",
  await rate((n) => ledger.fork(threadIdOf(n % 200), { at: 3, as: `fork-${n}` })),
  "forks/s",
);
await ledger.close();

// usage: node scripts/real-model.mjs BASE_URL MODEL [COUNCILS] [MAX_OUTPUT_TOKENS]
// Runs councils through `council run` on a real model and checks that the records are honest. A BASE_URL that ends in
// /v1 is an OpenAI-compatible server, and any other is Ollama.
// It does not judge the answers: a weak model may fail, but no vote may be invented for it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const [baseURL, model, councils = "20", cap = "400"] = process.argv.slice(2);
if (!model) {
  console.error("usage: node scripts/real-model.mjs BASE_URL MODEL [COUNCILS] [MAX_OUTPUT_TOKENS]");
  process.exit(2);
}

const folder = mkdtempSync(join(tmpdir(), "council-real-model-"));
const seat = {
  provider: /\/v1\/?$/.test(baseURL) ? "openai-compatible" : "ollama",
  baseURL,
  model,
  maxOutputTokens: Number(cap),
};
const models = {
  cool: { ...seat, temperature: 0.3 },
  warm: { ...seat, temperature: 0.7 },
  unguided: { ...seat, temperature: 0.3, structuredOutput: false },
};
writeFileSync(join(folder, "council.config.json"), JSON.stringify({ models, concurrency: 3, timeoutSeconds: 1200 }));
writeFileSync(join(folder, "post.md"), "Our new kettle boils water twice as fast as any other. Buy it today.\n");

const questions = [
  ["Is the Pacific the largest ocean?", "yes,no"],
  ["Which is a mammal?", "whale,shark"],
  ["Is 17 a prime number?", "yes,no"],
  ["Should passwords be stored as plain text?", "yes,no"],
  ["What is the capital of Australia?", "Sydney,Canberra,Perth"],
  ["Should a team with 100 users shard its database now or later?", "now,later"],
  ["Which boils at the lower temperature?", "water,iron"],
];

function argumentsFor(n) {
  const [question, options] = questions[n % questions.length];
  if (n % 10 === 7) return [question, "--advisors", "oracle,reviewer", "--chair", "cool"];
  if (n % 10 === 8) return ["Advertisement", "--draft", "post.md", "--specialists", "eeat,seo", "--chair", "cool"];
  // Most have one round, so that twenty finish on a small CPU.
  const rounds = ["--max-rounds", n % 5 === 0 ? "2" : "1"];
  if (n % 10 === 9) return [question, "--members", "cool,warm", ...rounds];
  return [question, "--options", options, "--members", n % 5 === 1 ? "cool,warm,unguided" : "cool,warm", ...rounds];
}

function council(...args) {
  const bin = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
  const options = { cwd: folder, encoding: "utf8", maxBuffer: 2 ** 28 };
  const { status, stdout } = spawnSync(process.execPath, [bin, ...args, "--json", "--store", "ledger.db"], options);
  return {
    status,
    lines: stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  };
}

const outcomes = {};
const endings = {};
const count = (tally, key) => Object.assign(tally, { [key]: (tally[key] ?? 0) + 1 });

for (let n = 0; n < Number(councils); n++) {
  const threadId = `real-${n}`;
  const { status, lines } = council("run", ...argumentsFor(n), "--thread", threadId, "--config", "council.config.json");
  const [record] = council("show", threadId).lines;
  if (record.status === "open") assert.equal(lines[0].error.code, "RUN_FAILED");
  assert.equal(status, record.status === "open" ? 1 : { go: 0, pending: 3, "no-go": 4 }[record.clearance]);
  for (const { kind, actor, data } of council("log", threadId).lines) {
    const [call] = data.calls ?? [data.call];
    const attempts = call?.attempts ?? [];
    const isTurn = kind === "council_proposal" || kind === "council_critique";
    if (isTurn) assert.equal(attempts.at(-1).outcome, "ok", `${threadId}: ${actor}'s turn rests on no usable reply`);
    for (const { outcome, raw, usage } of attempts) {
      if (usage && !["ok", "empty"].includes(outcome)) assert.ok(raw, `${threadId}: a failed reply was not kept`);
      if (!usage && outcome !== "ok") continue;
      const form = call.seat === "unguided" ? "schema in the prompt only" : "structured output";
      const guidance =
        kind === "council_halted" ? "a chair that failed" : call.phase === "Sign-off" ? "sign-offs" : form;
      outcomes[guidance] = count(outcomes[guidance] ?? {}, outcome);
    }
  }
  count(endings, `${record.protocol} ${record.status}`);
  console.error(`${threadId}: ${record.protocol}, ${record.status}, ${lines[0].error?.message ?? record.clearance}`);
}

for (const check of ["verify", "replay"]) assert.equal(council(check).status, 0, `council ${check} failed`);
for (const [guidance, tally] of Object.entries(outcomes)) {
  const replies = Object.values(tally).reduce((sum, each) => sum + each);
  console.log(`With ${guidance}, ${tally.ok ?? 0} of ${replies} replies were usable:`, tally);
}
console.log("Councils:", endings);
console.log(`The ledger verifies and replays: ${join(folder, "ledger.db")}`);

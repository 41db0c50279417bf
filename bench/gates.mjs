// Trials of `calibrate`: on halves of a recorded panel, and on simulated councils whose true risk is known.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openEngine } from "../dist/open.js";
import { learn } from "../dist/research/calibrate/calibrate.js";
import { scorerOf } from "../dist/research/calibrate/model.js";
import { importFiles } from "../dist/research/import/import.js";
import { drawOf } from "../dist/research/study/statistics.js";
import { collectAll } from "../dist/research/study/study.js";

/** A table's threads as `calibrate` collects them, by `topic`. */
async function casesIn(folder, table) {
  const file = join(folder, "panel.csv");
  writeFileSync(file, table);
  const engine = await openEngine(":memory:", "create", {});
  const sender = { via: "library", role: "principal" };
  await importFiles({ engine, store: engine.store, sender }, [file], { format: "table", tags: ["topic"] });
  const { cases } = await collectAll(engine, { by: "topic", withEvidence: true });
  await engine.close();
  return cases;
}

function passing(gate, cases) {
  if (!gate) return [];
  const scoreOf = scorerOf(gate);
  return cases.filter(
    ({ group, detail }) => detail.eligible && scoreOf({ ...detail.evidence, group }) >= gate.threshold,
  );
}

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Learns on a seeded half of the panel, and measures on the other. `change` rewrites the table's text first. */
export async function onHalves(folder, path, maxError, seeds, change = (table) => table) {
  const cases = await casesIn(folder, change(readFileSync(path, "utf8")));
  const trials = Array.from({ length: seeds }, (_, seed) => {
    const order = cases.map((found) => [drawOf(`${seed} ${found.unit}`), found]).sort(([a], [b]) => a - b);
    const [first, second] = [order.slice(0, order.length >> 1), order.slice(order.length >> 1)].map((half) =>
      half.map(([, found]) => found),
    );
    const passed = passing(learn(first, maxError, "topic").gate, second);
    return {
      share: passed.length / second.length,
      error: passed.filter(({ detail }) => !detail.right).length / passed.length,
    };
  });
  const shares = trials.map(({ share }) => share);
  const errors = trials.filter(({ share }) => share > 0).map(({ error }) => error);
  return { share: mean(shares), least: Math.min(...shares), error: mean(errors) };
}

export const withoutConfidences = (table) => table.replace("confidence", "unread");

/**
 * Every pattern of three members' answers and confidences, on two topics, is equally likely and has a known chance of
 * a wrong majority. That chance is not logistic, so the model is misspecified, as it would be in use.
 */
export async function onSimulations(folder, maxError, trials, outcomes) {
  const levels = [0.6, 0.8, 0.9, 0.99];
  const risks = new Map();
  const rows = ["thread,member,answer,confidence,truth,topic"];
  for (let pattern = 0; pattern < 4 ** 3 * 8; pattern++) {
    const confidences = [0, 2, 4].map((bit) => levels[(pattern >> bit) % 4]);
    const [dissenter, hard] = [(pattern >> 6) % 4, pattern >> 8];
    const doubt = mean(confidences.map((confidence, seat) => (seat === dissenter ? confidence / 2 : 1 - confidence)));
    risks.set(`t${pattern}`, 0.01 + doubt ** 2 + 0.03 * hard);
    rows.push(
      ...confidences.map(
        (confidence, seat) => `t${pattern},m${seat},${seat === dissenter ? "b" : "a"},${confidence},a,topic${hard}`,
      ),
    );
  }
  const patterns = await casesIn(folder, rows.join("\n"));
  const results = Array.from({ length: trials }, (_, trial) => {
    const sample = Array.from({ length: outcomes }, (_, n) => {
      const found = patterns[Math.floor(drawOf(`pattern ${trial} ${n}`) * patterns.length)];
      const right = drawOf(`truth ${trial} ${n}`) >= risks.get(found.threadId);
      return { ...found, unit: `${trial}-${n}`, detail: { ...found.detail, right } };
    });
    const passed = passing(learn(sample, maxError, "topic").gate, patterns);
    return { share: passed.length / patterns.length, risk: mean(passed.map(({ threadId }) => risks.get(threadId))) };
  });
  return {
    certified: mean(results.map(({ share }) => Number(share > 0))),
    share: mean(results.map(({ share }) => share)),
    broken: mean(results.map(({ risk }) => Number(risk > maxError))),
  };
}

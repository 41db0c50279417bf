import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf, refuse } from "../domain/errors.js";
import type { LearnedGate } from "../domain/policy.js";
import { readGate } from "../handlers/gate-file.js";
import { counted, items, percent, table } from "../projections/blocks.js";
import { type Calibrated, calibrate as learnGate } from "../research/calibrate/calibrate.js";
import { amount, outOf, percentage } from "../research/study/present/numbers.js";
import type { VerbOptions } from "./define.js";
import { reading } from "./ledger.js";
import { print, printJson, progress } from "./output.js";
import { forTerminal } from "./terminal.js";

interface Options extends VerbOptions {
  readonly maxError: number;
  readonly tag?: Record<string, string>;
  readonly by?: string;
  readonly out?: string;
}

/** Through a rename, so that a service that starts meanwhile never reads half a gate. */
async function writeGate(file: string, gate: LearnedGate): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(`${file}.${process.pid}`, `${JSON.stringify(gate)}\n`);
    await rename(`${file}.${process.pid}`, file);
  } catch (error) {
    refuse("INVALID_INPUT", `Cannot write the gate to ${file} (${messageOf(error)}). Name another file.`);
  }
}

function failureOf({ maxError, fitted, heldOut, moreOutcomes }: Calibrated): string {
  const advice =
    moreOutcomes === undefined
      ? "Even the surest decisions were wrong too often, so more outcomes like these are unlikely to help. Allow more error, or try --by TAG."
      : `It needs about ${amount(moreOutcomes)} more outcomes. Draw them with: council list --unresolved --sample ${moreOutcomes}`;
  return `No gate can promise ${percent(maxError)} from ${counted(fitted + heldOut, "resolved item")}, so none was written. ${advice}`;
}

function inWords(result: Calibrated, out: string | undefined): string {
  const { gate, maxError, assurance, threads, resolved, fitted, heldOut, leftOut, learned, byDefault } = result;
  const row = (name: string, { share, wrong }: Calibrated["byDefault"]): string[] => [
    name,
    `${percentage(share.rate)} (${outOf(share.count, share.of)})`,
    wrong.of > 0 ? `${percentage(wrong.rate)} (${outOf(wrong.count, wrong.of)})` : "",
  ];
  const rows = [
    ...(learned ? [row("learned gate", learned)] : []),
    ...(heldOut > 0 ? [row("default gate", byDefault)] : []),
  ];
  const promise = `At most ${percent(maxError)} of what ${gate?.id} lets go ahead is wrong, with ${percent(assurance)} confidence. That holds only for questions like those it was learned on.`;
  const notes = items([
    gate && `It was fitted to ${counted(fitted, "item")} and certified on the other ${amount(heldOut)}.`,
    leftOut.uncalibrated > 0 &&
      `${counted(leftOut.uncalibrated, "item")} had a roster, a kind of answer or a tag's value too rare to learn. Such threads escalate.`,
    leftOut.erased > 0 && `${counted(leftOut.erased, "erased thread")} left out.`,
    gate &&
      resolved < threads &&
      `Only ${outOf(resolved, threads)} threads have an outcome. The promise is void unless those were chosen at random.`,
    gate &&
      (out
        ? `To use it, put "policy": {"gate": ${JSON.stringify(out)}} in the configuration.`
        : "To keep it, add --out gate.json."),
  ]);
  const parts = [table(["on held-out items", "goes ahead", "of those, wrong"], rows), notes].filter(
    ({ length }) => length > 0,
  );
  return [gate ? promise : failureOf(result), ...parts.map(forTerminal)].join("\n\n");
}

export const calibrate = ({ maxError, tag: tags, by, out, ...options }: Options): Promise<void> =>
  reading(options, async (storage) => {
    if (out !== undefined && existsSync(out))
      await readGate(out).catch(() => refuse("INVALID_USAGE", `${out} exists and is no gate. Name another file.`));
    const result = await learnGate(storage, { maxError, tags, by }, progress("Calibrating", "events"));
    if (result.gate && out !== undefined) await writeGate(out, result.gate);
    await (options.json ? printJson(result) : print(inWords(result, out)));
    if (!result.ok) process.exitCode = 1;
  });

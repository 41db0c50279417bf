import { createInterface } from "node:readline";
import { carryOut, type EraseReason, type ErasurePlan, planErasure } from "../audit/erasure/erase.js";
import { listed, refuse } from "../domain/errors.js";
import { userName } from "./annotate.js";
import type { VerbOptions } from "./define.js";
import { asMissingThread, asPrincipal, writing } from "./ledger.js";
import { print, printJson, tell } from "./output.js";

const scopeOf = ({ threads, forks }: ErasurePlan): string =>
  listed(threads) + (forks.length > 0 ? `, and of the ${forks.length > 1 ? "forks" : "fork"} ${listed(forks)}` : "");

async function confirm(plan: ErasurePlan): Promise<void> {
  tell(`This removes the text of ${scopeOf(plan)}. It cannot be undone. Erase? [y/N]`);
  let answer: string | undefined;
  for await (answer of createInterface(process.stdin)) break;
  process.stdin.destroy();
  if (/^y(es)?$/i.test(answer?.trim() ?? "")) return;
  if (answer === undefined) refuse("INVALID_USAGE", "Nothing was erased. Where nobody can answer, pass --yes.");
  refuse("INVALID_INPUT", "Nothing was erased.");
}

export const erase = (
  threadIds: string[],
  options: VerbOptions & { reason: EraseReason; yes?: boolean },
): Promise<void> =>
  writing(options, "existing", async (engine) => {
    const plan = await planErasure(engine, threadIds);
    if (!options.yes) await confirm(plan);
    const erased = await carryOut(engine, plan, options.reason, asPrincipal, userName());
    if (options.json) return printJson(erased);
    const places = erased.unreached.map((place) => `  - ${place}`);
    return print([`Erased the text of ${scopeOf(plan)}.`, "Erasure does not reach:", ...places].join("\n"));
  }).catch(asMissingThread);

import { createInterface } from "node:readline";
import { carryOut, chooseThreads, type EraseReason, type ErasurePlan, planErasure } from "../audit/erasure/erase.js";
import { listed, refuse } from "../domain/errors.js";
import { counted } from "../projections/blocks.js";
import type { Storage } from "../stores/storage.js";
import { userName } from "./annotate.js";
import { filterOf, type VerbOptions } from "./define.js";
import { asMissingThread, asPrincipal, reading, writing } from "./ledger.js";
import { print, printJson, progress, tell } from "./output.js";

interface EraseOptions extends VerbOptions {
  readonly reason?: EraseReason;
  readonly yes?: boolean;
  readonly dryRun?: boolean;
}

const scopeOf = ({ threads, forks }: ErasurePlan): string =>
  threads.length === 0
    ? "no thread"
    : listed(threads) +
      (forks.length > 0
        ? `, and of the ${forks.length > 1 ? "forks and follow-ups" : "fork or follow-up"} ${listed(forks)}`
        : "");

const passedOver = ({ passedOver }: ErasurePlan): string[] =>
  passedOver.map(({ threadId, why }) => `Passed over ${threadId}: ${why}.`);

async function confirm(plan: ErasurePlan): Promise<void> {
  tell(`This removes the text of ${scopeOf(plan)}. It cannot be undone. Erase? [y/N]`);
  let answer: string | undefined;
  for await (answer of createInterface(process.stdin)) break;
  process.stdin.destroy();
  if (/^y(es)?$/i.test(answer?.trim() ?? "")) return;
  if (answer === undefined) refuse("INVALID_USAGE", "Nothing was erased. Where nobody can answer, pass --yes.");
  refuse("INVALID_INPUT", "Nothing was erased.");
}

export async function erase(threadIds: string[], options: EraseOptions): Promise<void> {
  const { reason, dryRun, json } = options;
  const filter = filterOf(options);
  if (threadIds.length > 0 === Object.values(filter).some((value) => value !== undefined))
    refuse("INVALID_USAGE", "Either name the threads to erase, or choose them with filters such as --until.");
  const planOn = (storage: Storage): Promise<ErasurePlan> =>
    threadIds.length > 0
      ? planErasure(storage, threadIds)
      : chooseThreads(storage, filter, progress("Catching up", "events"));

  if (dryRun)
    return reading(options, async (storage) => {
      const plan = await planOn(storage);
      if (json) return printJson({ ok: true, dryRun, ...plan });
      const going = [...plan.threads, ...plan.forks];
      return print([...going, ...passedOver(plan), `${counted(going.length, "thread")} would be erased.`].join("\n"));
    }).catch(asMissingThread);

  if (reason === undefined) return refuse("INVALID_USAGE", "Say why with --reason. See council erase --help.");
  return writing(options, "existing", async (engine) => {
    const plan = await planOn(engine);
    if (!options.yes && plan.threads.length > 0) await confirm(plan);
    const erased = await carryOut(engine, plan, reason, asPrincipal, userName());
    if (json) return printJson(erased);
    const places =
      plan.threads.length > 0 ? ["Erasure does not reach:", ...erased.unreached.map((place) => `  - ${place}`)] : [];
    return print([`Erased the text of ${scopeOf(plan)}.`, ...passedOver(plan), ...places].join("\n"));
  }).catch(asMissingThread);
}

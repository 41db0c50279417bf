import { faultInWords, type Verified } from "../audit/verify/problems.js";
import { refuse } from "../domain/errors.js";
import { counted } from "../projections/blocks.js";
import { printFindings } from "./findings.js";
import { reading } from "./ledger.js";
import { print, progress } from "./output.js";
import { readWhole, readWitness, type WitnessOptions } from "./witness.js";

const MOST_BUNDLE_BYTES = 256 * 1024 * 1024;

const checkedWith = ({ events, threads, problems, unlisted = 0 }: Verified): string =>
  `${counted(events, "event")} in ${counted(threads, "thread")} checked, with ${counted(problems.length + unlisted, "problem")}.`;

function coverage({ ok, events, sealed }: Verified, { checkpoint }: WitnessOptions): string {
  if (!ok || events === 0) return "";
  if (checkpoint !== undefined) return " The store holds everything that your checkpoint covered.";
  if (sealed === 0) return " No checkpoint covers them, so a dropped or rewritten thread would not show.";
  return ` The ledger's own checkpoint covers ${sealed === events ? "them all" : sealed.toLocaleString("en")}.`;
}

async function verifyBundleFile(file: string, options: WitnessOptions): Promise<void> {
  if (options.key === undefined)
    refuse(
      "INVALID_USAGE",
      "--bundle needs --key: the verifier key that you kept. One from the sender proves nothing.",
    );
  const witness = await readWitness(options);
  const text = await readWhole(file, "a bundle", MOST_BUNDLE_BYTES);
  let bundle: unknown;
  try {
    bundle = JSON.parse(text);
  } catch {
    // It is reported below, as any other file that is no bundle.
  }
  const result = (await import("../audit/bundles/verify-bundle.js")).verifyBundle(bundle, witness);
  if (result.record && !options.json) {
    const [{ present }, { forTerminal }] = await Promise.all([
      import("../projections/present.js"),
      import("./terminal.js"),
    ]);
    await print(`${forTerminal(present(result.record))}\n`);
  }
  const proven = result.ok ? " The key signed this as the whole thread at the bundle's checkpoint." : "";
  await printFindings(result, result.problems.map(faultInWords), checkedWith(result) + proven, options);
}

export async function verify(options: WitnessOptions & { bundle?: string }): Promise<void> {
  if (options.bundle !== undefined) return verifyBundleFile(options.bundle, options);
  const [witness, { verify: verifyLog }] = await Promise.all([
    readWitness(options),
    import("../audit/verify/verify.js"),
  ]);
  return reading(options, async (storage) => {
    const result = await verifyLog(storage, witness, progress("Verifying", "events"));
    const summary = checkedWith(result) + coverage(result, options);
    await printFindings(result, result.problems.map(faultInWords), summary, options);
  });
}

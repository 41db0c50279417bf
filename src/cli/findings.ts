import { visible } from "../projections/visible.js";
import type { VerbOptions } from "./define.js";
import { print, printJson } from "./output.js";
import { colours } from "./terminal.js";

const MOST_SHOWN = 50;

/** Prints the result of a check, and sets the exit status by it. */
export async function printFindings(
  result: { readonly ok: boolean },
  findings: readonly string[],
  summary: string,
  { json }: VerbOptions,
): Promise<void> {
  if (!result.ok) process.exitCode = 1;
  if (json) return void (await printJson(result));
  const more =
    findings.length > MOST_SHOWN ? [`… and ${findings.length - MOST_SHOWN} more; --json lists them all.`] : [];
  await print(
    [
      ...findings.slice(0, MOST_SHOWN).map(visible),
      ...more,
      `${result.ok ? colours.green("ok") : colours.red("FAILED")}: ${summary}`,
    ].join("\n"),
  );
}

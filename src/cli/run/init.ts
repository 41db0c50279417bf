import { once } from "node:events";
import { createInterface } from "node:readline/promises";
import { refuse } from "../../domain/errors.js";
import { loadCatalog } from "../../runner/brief.js";
import { saveUserMembers, userConfig, userConfigFile } from "../../runner/config-file.js";
import { createDiscovery, type ProviderReport, suggestMembers } from "../../runner/discovery.js";
import { print, printJson, tell } from "../output.js";
import { listIn } from "./brief.js";
import { seatLine } from "./models.js";

const SHOWN = 6;

async function choose(providers: readonly ProviderReport[], suggested: readonly string[]): Promise<string[]> {
  const shown = [...new Set([...suggested, ...providers.flatMap(({ models }) => models.slice(0, SHOWN))])];
  for (const [index, name] of shown.entries()) tell(`${String(index + 1).padStart(3)}  ${name}`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const closed = once(terminal, "close").then(() => undefined);
  const question = `Which should sit? Give numbers or names; the first also chairs. [${suggested.map((_, index) => index + 1).join(" ")}] `;
  const typed = await Promise.race([terminal.question(question).catch(() => undefined), closed]);
  terminal.close();
  if (typed === undefined) refuse("INVALID_USAGE", "Nothing was chosen, so nothing was written.");
  const chosen = typed.split(/[\s,]+/).filter(Boolean);
  return chosen.length === 0 ? [...suggested] : chosen.map((word) => shown[Number(word) - 1] ?? word);
}

export async function init(flags: { members?: string[]; yes?: boolean; json?: boolean }): Promise<void> {
  const config = await userConfig();
  const discovery = createDiscovery(await loadCatalog(config, {}));
  let members = listIn(flags.members);
  if (!members) {
    const asks = process.stdin.isTTY && !flags.yes && !flags.json;
    if (config.members && !asks && !flags.yes)
      refuse(
        "INVALID_USAGE",
        `${userConfigFile()} already names its members. To replace them, give --members or --yes.`,
      );
    const providers = await discovery.providers();
    const suggested = suggestMembers(providers);
    for (const { provider, problem } of providers) if (problem) tell(`${provider}: ${problem}`);
    if (suggested.length === 0)
      refuse(
        "CANNOT_RUN",
        "No model is on offer. Set a provider's key, or start Ollama and pull a model. Then run this again.",
      );
    members = asks ? await choose(providers, suggested) : suggested;
  }
  if (members.length === 0) refuse("INVALID_USAGE", "--members names no one.");
  const seats = await Promise.all(members.map(discovery.checkSeat));
  const faults = seats.filter(({ ok }) => ok === false).map(({ name, detail }) => `${name}: ${detail}`);
  if (faults.length > 0) refuse("CANNOT_RUN", `Nothing was written. ${faults.join(" ")}`);
  await saveUserMembers(members);
  if (flags.json) return void (await printJson({ ok: true, file: userConfigFile(), members }));
  await print([`Wrote ${userConfigFile()}:`, ...seats.map(seatLine), 'Now try: council ask "…"'].join("\n"));
}

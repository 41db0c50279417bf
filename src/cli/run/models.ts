import { visible } from "../../projections/visible.js";
import { loadCatalog } from "../../runner/brief.js";
import { loadConfig } from "../../runner/config-file.js";
import { createDiscovery, type ProviderReport, type SeatReport } from "../../runner/discovery.js";
import { configuredNames } from "../../runner/models.js";
import { print, printJson } from "../output.js";
import { colours } from "../terminal.js";

const SHOWN = 8;

function providerLines({ provider, models, problem }: ProviderReport, all: boolean): string[] {
  const rest = all ? 0 : models.length - SHOWN;
  return [
    colours.bold(provider),
    ...(all ? models : models.slice(0, SHOWN)).map((name) => `  ${name}`),
    ...(rest > 0 ? [colours.dim(`  and ${rest} more (--all)`)] : []),
    ...(models.length === 0 ? [colours.dim(`  ${visible(problem ?? "It offers no chat model.")}`)] : []),
  ];
}

export const seatLine = ({ name, ok, detail }: SeatReport): string =>
  `  ${ok === null ? colours.yellow("?") : ok ? colours.green("✓") : colours.red("✗")} ${name}: ${visible(detail)}`;

export async function models(flags: { config?: string; all?: boolean; json?: boolean }): Promise<void> {
  const config = await loadConfig(flags.config);
  const discovery = createDiscovery(await loadCatalog(config, config));
  const [providers, seats] = await Promise.all([
    discovery.providers(),
    Promise.all(configuredNames(config).map(discovery.checkSeat)),
  ]);
  if (seats.some(({ ok }) => ok === false)) process.exitCode = 1;
  if (flags.json) return void (await printJson({ providers, seats }));
  const configured =
    seats.length > 0
      ? [colours.bold("Configured seats"), ...seats.map(seatLine)]
      : ["No seats are configured. To choose some: council init"];
  await print(
    [...providers.flatMap((report) => providerLines(report, flags.all === true)), "", ...configured].join("\n"),
  );
}

import type { Command } from "commander";
import { exportFormats } from "../../projections/exports/formats.js";
import { PROJECTIONS } from "../../stores/views/tables.js";
import { choice, commander, defineVerb, withFilters } from "../define.js";

function tablesHelp(): string {
  const tables = Object.entries(PROJECTIONS).map(([name, { columns }]) => {
    const lines = `${Object.keys(columns).join(", ")} `.match(/.{1,68} /g) ?? [];
    return `  ${name.padEnd(9)}${lines.map((line) => line.trimEnd()).join(`\n${" ".repeat(11)}`)}`;
  });
  return `\nTables:\n${tables.join("\n")}\n\nExample:\n  council sql "SELECT gate, count(*) FROM threads GROUP BY gate"`;
}

export function addQueryVerbs(program: Command): void {
  program.commandsGroup("Audit:");
  defineVerb(program, "sql <statement>", "query threads, turns, members and tags with read-only SQL")
    .addOption(new commander.Option("--csv", "print CSV").conflicts("json"))
    .addHelpText("after", tablesHelp)
    .action(async (statement, options) => (await import("../sql.js")).sql(statement, options));

  withFilters(
    defineVerb(
      program,
      "export [thread]",
      "write threads as CSV, W3C PROV-JSON or a planner's provenance lines",
    ).addOption(choice("--format <format>", "what to write", exportFormats).makeOptionMandatory()),
  ).action(async (thread, options) => (await import("../export.js")).exportThreads(thread, options));
}

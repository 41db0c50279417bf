import type { Command } from "commander";
import { exportFormats } from "../../projections/exports/formats.js";
import { tables } from "../../projections/tables.js";
import { choice, commander, defineVerb, wholeNumber, withFilters } from "../define.js";

function tablesHelp(): string {
  const described = Object.entries(tables).map(([name, columns]) => {
    const lines = `${columns.join(", ")} `.match(/.{1,68} /g) ?? [];
    return `  ${name.padEnd(9)}${lines.map((line) => line.trimEnd()).join(`\n${" ".repeat(11)}`)}`;
  });
  return `\nTables:\n${described.join("\n")}\n\nExample:\n  council sql "SELECT gate, count(*) FROM threads GROUP BY gate"`;
}

export function addQueryVerbs(program: Command): void {
  program.commandsGroup("Audit:");
  defineVerb(program, "sql <statement>", "query threads, turns, members and tags with read-only SQL")
    .addOption(new commander.Option("--csv", "print CSV").conflicts("json"))
    .option("--timeout <seconds>", "stop a statement that has worked for this long (default: 60)", wholeNumber)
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

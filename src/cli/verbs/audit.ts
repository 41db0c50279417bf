import type { Command } from "commander";
import { eraseReasons } from "../../domain/vocabulary.js";
import { exportFormats } from "../../projections/exports/formats.js";
import { tables } from "../../projections/tables.js";
import { choice, commander, defineVerb, wholeNumber, withFilters } from "../define.js";

const withWitness = (verb: Command): Command =>
  verb
    .option("--checkpoint <file>", "a checkpoint that you kept; needs --key")
    .option("--key <key>", "the verifier key that you kept, or a file that holds it");

function tablesHelp(): string {
  const described = Object.entries(tables).map(([name, columns]) => {
    const lines = `${columns.join(", ")} `.match(/.{1,68} /g) ?? [];
    return `  ${name.padEnd(9)}${lines.map((line) => line.trimEnd()).join(`\n${" ".repeat(11)}`)}`;
  });
  return `\nTables:\n${described.join("\n")}\n\nExample:\n  council sql "SELECT gate, count(*) FROM threads GROUP BY gate"`;
}

export function addAuditVerbs(program: Command): void {
  program.commandsGroup("Audit:");
  withWitness(defineVerb(program, "verify", "check hashes, chains, schemas, checkpoints and projections"))
    .option("--bundle <file>", "check this evidence bundle instead, with no store; needs --key")
    .action(async (options) => (await import("../verify.js")).verify(options));

  defineVerb(program, "checkpoint", "the latest signed checkpoint, for an auditor to keep")
    .option("--new-key", "sign from now on with the key that is in place, or with a new one if there is none")
    .action(async (options) => (await import("../checkpoint.js")).checkpoint(options));

  defineVerb(program, "bundle <thread>", "one thread with its proofs, which can be checked with no store")
    .option("--out <file>", "write it to this file (default: print it)")
    .option("--checkpoint <file>", "also prove that the ledger extends this earlier checkpoint")
    .action(async (thread, options) => (await import("../bundle.js")).bundle(thread, options));

  withFilters(
    defineVerb(program, "erase [threads...]", "remove the text of closed threads, their forks and follow-ups, for good")
      .addOption(choice("--reason <reason>", "why; it is recorded", eraseReasons))
      .option("--dry-run", "only say what would be erased")
      .option("--yes", "do not ask first"),
  ).action(async (threads, options) => (await import("../erase.js")).erase(threads, options));

  withWitness(
    defineVerb(program, "restore [file]", "check a backup from council log, and load it into a store"),
  ).action(async (file, options) => (await import("../restore.js")).restore(file, options));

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

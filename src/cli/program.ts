import { createRequire } from "node:module";
import type { Command } from "commander";
import { LedgerError, problemOf } from "../domain/errors.js";
import { commander } from "./define.js";
import { print, tell } from "./output.js";
import { addAuditVerbs } from "./verbs/audit.js";
import { addBusVerbs } from "./verbs/bus.js";
import { addCoreVerbs } from "./verbs/core.js";
import { addMcpVerbs } from "./verbs/mcp.js";
import { addResearchVerbs } from "./verbs/research.js";
import { addRunnerVerbs } from "./verbs/runner.js";
import { addServerVerbs } from "./verbs/servers.js";

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };

function defineProgram(): Command {
  const program = new commander.Command("council")
    .description("Runs AI councils by enforced rules, and keeps every turn in a tamper-evident log.")
    .version(version)
    .exitOverride()
    .configureOutput({ outputError: () => {} })
    .addHelpText("after", "\nNew here? Try: council demo");

  for (const addVerbs of [
    addCoreVerbs,
    addRunnerVerbs,
    addAuditVerbs,
    addResearchVerbs,
    addBusVerbs,
    addServerVerbs,
    addMcpVerbs,
  ])
    addVerbs(program);
  return program;
}

async function fail(error: unknown, args: readonly string[]): Promise<void> {
  const problem = problemOf(error);
  process.exitCode = problem.code === "INVALID_USAGE" ? 2 : 1;
  if (args.includes("--json")) await print(JSON.stringify({ ok: false, error: problem }));
  else tell(`${problem.code}: ${problem.message}`);
  if (process.env.COUNCIL_DEBUG) console.error(error);
}

/** Runs one command line, and sets the exit code. */
export async function runProgram(args: readonly string[]): Promise<void> {
  const program = defineProgram();
  try {
    await program.parseAsync(args, { from: "user" });
  } catch (error) {
    if (!(error instanceof commander.CommanderError)) await fail(error, args);
    else if (error.code === "commander.help" && error.exitCode !== 0) process.exitCode = 2;
    else if (error.exitCode !== 0) {
      const verb = program.commands.find((command) => command.name() === args[0])?.name();
      const fault = error.message
        .replace(/^error: /, "")
        .replace(/\n/g, " ")
        .replace(/(?<![.)])$/, ".");
      await fail(new LedgerError("INVALID_USAGE", `${fault} See council ${verb ? `${verb} ` : ""}--help.`), args);
    }
  }
}

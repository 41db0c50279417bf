import type { Command } from "commander";
import { eraseReasons } from "../../domain/vocabulary.js";
import { choice, defineVerb, withFilters } from "../define.js";

const withWitness = (verb: Command): Command =>
  verb
    .option("--checkpoint <file>", "a checkpoint that you kept; needs --key")
    .option("--key <key>", "the verifier key that you kept, or a file that holds it");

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
}

import type { Command } from "commander";
import { defineVerb } from "../define.js";

export function addAuditVerbs(program: Command): void {
  program.commandsGroup("Audit:");
  defineVerb(program, "verify", "check hashes, chains and schemas").action(async (options) =>
    (await import("../verify.js")).verify(options),
  );
}

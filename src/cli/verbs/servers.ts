import type { Command } from "commander";
import { configOption, defineVerb, wholeNumber } from "../define.js";

const TOKENS = `
Tokens come from COUNCIL_AUDITOR_TOKEN, COUNCIL_PLANNER_TOKEN and COUNCIL_PRINCIPAL_TOKEN.
Each holds a token, or name:token pairs split by commas. With none set, it prints a sign-in link.`;

export function addServerVerbs(program: Command): void {
  program.commandsGroup("Services:");
  defineVerb(program, "serve", "serve the HTTP API and the web viewer")
    .option("--port <port>", "the port; 0 takes a free one", wholeNumber, 7878)
    .option("--host <address>", "the address to listen on", "127.0.0.1")
    .option("--run", "run the councils convened with run: true (default: only where no token is set)")
    .option("--no-run", "run none")
    .addOption(configOption())
    .addHelpText("after", TOKENS)
    .action(async (options) => (await import("../serve.js")).serve(options));
}

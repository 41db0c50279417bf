import type { Command } from "commander";
import { configOption, defineVerb } from "../define.js";

export function addMcpVerbs(program: Command): void {
  defineVerb(program, "mcp", "serve the councils to a coding agent, over MCP on stdin and stdout")
    .addOption(configOption())
    .action(async (options) => (await import("../mcp.js")).mcp(options));
}

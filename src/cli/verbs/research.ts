import type { Command } from "commander";

export function addResearchVerbs(_program: Command): void {}

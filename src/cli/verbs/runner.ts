import type { Command } from "commander";

export function addRunnerVerbs(_program: Command): void {}

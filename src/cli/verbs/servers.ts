import type { Command } from "commander";

export function addServerVerbs(_program: Command): void {}

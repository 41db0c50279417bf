import type { Command } from "commander";

export function addStudyVerbs(_program: Command): void {}

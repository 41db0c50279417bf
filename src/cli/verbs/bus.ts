import type { Command, Option } from "commander";

export function addBusVerbs(_program: Command): void {}

/** The options with which `send` goes through the bus. */
export const busOptions = (): Option[] => [];

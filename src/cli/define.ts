import { createRequire } from "node:module";
import type { Command, Option } from "commander";
import { type Filter, filterDeclarations } from "../projections/filters.js";

// Every verb is declared on each start, so declarations import nothing heavy: each loads its own code when it runs.

export const commander: typeof import("commander") = createRequire(import.meta.url)("commander");

export interface VerbOptions {
  readonly store?: string;
  readonly json?: boolean;
}

export interface WriterOptions extends VerbOptions {
  readonly config?: string;
}

export const defineVerb = (program: Command, usage: string, description: string): Command =>
  program
    .command(usage)
    .description(description)
    .option(
      "--store <location>",
      "a SQLite file, postgres://… or esdb://… (default: $COUNCIL_STORE, else .council/ledger.db)",
    )
    .option("--json", "print JSON");

export const configOption = (): Option =>
  new commander.Option("--config <file>", "the configuration (default: council.config.json)");

export const choice = (flags: string, description: string, choices: readonly string[]): Option =>
  new commander.Option(flags, description).choices(choices);

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new commander.InvalidArgumentError("It must be a whole number.");
}

/** Gathers a repeated `--tag K=V`. */
export function tagPairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, key, value] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (key === undefined || value === undefined) throw new commander.InvalidArgumentError("Write it as KEY=VALUE.");
  if (Object.hasOwn(earlier, key) && earlier[key] !== value)
    throw new commander.InvalidArgumentError(`A thread has one value for ${key}.`);
  return { ...earlier, [key]: value };
}

const filterOptions = (): [keyof Filter, Option][] =>
  filterDeclarations.map(([name, { as = name, takes, about }]) => {
    const value = takes === "flag" ? "" : ` <${typeof takes === "string" ? takes : as}>`;
    const flag = as.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    const option = new commander.Option(`--${flag}${value}`, `only threads ${about}`);
    if (typeof takes !== "string") option.choices(takes);
    return [name, takes === "key=value" ? option.argParser<Record<string, string>>(tagPairs) : option];
  });

export const withFilters = (verb: Command): Command =>
  filterOptions().reduce((command, [, option]) => command.addOption(option), verb);

/** The filters among a verb's options. */
export const filterOf = (options: object): Filter =>
  Object.fromEntries(filterDeclarations.map(([name, { as = name }]) => [name, Reflect.get(options, as)]));

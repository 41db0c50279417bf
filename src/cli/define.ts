import { createRequire } from "node:module";
import type { Command, Option } from "commander";
import { type GateAction, gateActions, type RiskTier, riskTiers, type Status, statuses } from "../domain/vocabulary.js";
import type { Filter } from "../stores/views/list.js";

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
    .option("--store <location>", "a SQLite file or esdb://… (default: $COUNCIL_STORE, else .council/ledger.db)")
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

export interface FilterOptions {
  readonly status?: Status;
  readonly gate?: GateAction;
  readonly member?: string;
  readonly tag?: Record<string, string>;
  readonly run?: string;
  readonly tier?: RiskTier;
  readonly since?: string;
  readonly until?: string;
  readonly awaiting?: boolean;
  readonly search?: string;
}

export const withFilters = (verb: Command): Command =>
  verb
    .addOption(choice("--status <status>", "only threads with this status", statuses))
    .addOption(choice("--gate <action>", "only threads with this gate action", gateActions))
    .option("--member <name>", "only threads that seat this member or model")
    .option("--tag <key=value>", "only threads with this tag (repeatable)", tagPairs)
    .option("--run <id>", "only threads of this planner's run")
    .addOption(choice("--tier <tier>", "only threads of this risk tier", riskTiers))
    .option("--since <date>", "convened on or after this day or time (UTC)")
    .option("--until <date>", "convened on or before this day or time (UTC)")
    .option("--awaiting", "only threads that await a ruling")
    .option("--search <text>", "only threads in which these words appear");

export function filterOf({
  status,
  gate,
  member,
  tag,
  run,
  tier,
  since,
  until,
  awaiting,
  search,
}: FilterOptions): Filter {
  return { status, gate, member, tags: tag, runId: run, riskTier: tier, since, until, awaiting, search };
}

import type { Command, Option } from "commander";
import { commander, configOption, defineVerb, wholeNumber } from "../define.js";

const prefixOption = (): Option =>
  new commander.Option("--prefix <name>", "what the topics' names start with (default: council)");

const within =
  (most: number) =>
  (text: string): number => {
    const number = wholeNumber(text);
    if (number >= 1 && number <= most) return number;
    throw new commander.InvalidArgumentError(`It must be from 1 to ${most}.`);
  };

export function addBusVerbs(program: Command): void {
  program.commandsGroup("Services:");
  defineVerb(program, "worker", "take commands from Kafka, and publish replies, records and events")
    .requiredOption("--brokers <list>", "Kafka's brokers: HOST:PORT[,…]")
    .addOption(prefixOption())
    .option("--group <id>", "the consumer group (default: PREFIX.workers)")
    .option("--planner <name>", "whom to record as the sender of the commands (default: PREFIX.commands)")
    .option("--partitions <n>", "for each topic that must be created", within(1000), 6)
    .option("--run", "also have models run each council that is convened with run: true")
    .option("--health-file <file>", "rewrite this file each second while all is well, for a health check")
    .addOption(configOption())
    .action(async (options) => (await import("../worker.js")).worker(options));
}

/** The options with which `send` goes through the bus. */
export const busOptions = (): Option[] => [
  new commander.Option("--brokers <list>", "send through Kafka, as a planner: HOST:PORT[,…]").conflicts([
    "store",
    "config",
  ]),
  prefixOption(),
  new commander.Option("--timeout <seconds>", "with --brokers: how long to wait for a reply (default: 60)").argParser(
    within(86_400),
  ),
];

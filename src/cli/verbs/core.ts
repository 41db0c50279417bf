import type { Command } from "commander";
import { verdicts } from "../../domain/vocabulary.js";
import { commander, configOption, defineVerb, wholeNumber, withFilters } from "../define.js";
import { busOptions } from "./bus.js";

function grades(text: string, earlier: Record<string, boolean> = {}): Record<string, boolean> {
  const [, member, grade] = /^(.+)=(right|wrong)$/i.exec(text) ?? [];
  if (!member) throw new commander.InvalidArgumentError("Write it as MEMBER=right or MEMBER=wrong.");
  return { ...earlier, [member]: grade?.toLowerCase() === "right" };
}

export function addCoreVerbs(program: Command): void {
  program.commandsGroup("Councils:");
  defineVerb(program, "demo", "send the scripted example councils, show them and verify the log").action(
    async (options) => (await import("../demo.js")).demo(options),
  );

  const send = defineVerb(
    program,
    "send [file]",
    "send commands from a file or stdin: JSON Lines, one value or an array",
  )
    .addOption(configOption())
    .action(async (file, options) => (await import("../send.js")).send(file, options));
  for (const option of busOptions()) send.addOption(option);

  defineVerb(program, "next <thread>", "the turns that are owed, with their prompts")
    .option("--at <seq>", "as they were after the command that wrote this event", wholeNumber)
    .action(async (thread, options) => (await import("../next.js")).next(thread, options));

  defineVerb(program, "show <thread>", "the record: decision, clearance, positions and dissent")
    .option("--at <seq>", "as it was after the command that wrote this event", wholeNumber)
    .option("--out <dir>", "also write the record and the protocol's files to DIR/THREAD/")
    .action(async (thread, options) => (await import("../show.js")).show(thread, options));

  withFilters(defineVerb(program, "list", "one summary a thread, oldest first"))
    .option("--sample <count>", "only this many, drawn at random from all that fit", wholeNumber)
    .action(async (options) => (await import("../list.js")).list(options));

  defineVerb(program, "rule <thread>", "rule on a thread that awaits a person, or take back a go with reject")
    .addArgument(new commander.Argument("<verdict>", "your ruling").choices(verdicts))
    .requiredOption("--reason <text>", "why")
    .option("--decision <text>", "with override: what is to go ahead instead")
    .action(async (thread, verdict, options) => (await import("../annotate.js")).rule(thread, verdict, options));

  defineVerb(program, "redeem <thread>", "use a go, once; it exits with 0 only if the action may go ahead now")
    .requiredOption("--action <action>", "what you are about to do, exactly as the brief has it: text or a JSON object")
    .action(async (thread, options) => (await import("../annotate.js")).redeem(thread, options));

  defineVerb(program, "resolve <thread> [answer]", "record what turned out true")
    .option("--correct", "the decision proved right")
    .addOption(new commander.Option("--wrong", "the decision proved wrong").conflicts("correct"))
    .option("--member <id=right|wrong>", "grade a member's last answer (repeatable)", grades)
    .action(async (thread, answer, options) => (await import("../annotate.js")).resolve(thread, answer, options));

  program.commandsGroup("The log:");
  defineVerb(program, "log [thread]", "the events, as JSON Lines").action(async (thread, options) =>
    (await import("../log.js")).log(thread, options),
  );

  defineVerb(program, "replay [thread]", "decide every command again, and compare the events").action(
    async (thread, options) => (await import("../replay.js")).replay(thread, options),
  );

  defineVerb(program, "rebuild", "rebuild the projections from the log").action(async (options) =>
    (await import("../rebuild.js")).rebuild(options),
  );
}

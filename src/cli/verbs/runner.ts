import type { Command } from "commander";
import { riskTiers } from "../../domain/vocabulary.js";
import { choice, configOption, defineVerb, tagPairs, wholeNumber } from "../define.js";

const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

const CHAIR_HELP = "the model that chairs, or `me` to take the chair's turns yourself";

const ENDINGS = `
Exit status: 0 go, 3 pending, 4 no-go, 1 refused or left unfinished, 2 wrong usage.`;

const EXAMPLES = `
Examples:
  council run "Shard now or later?" --members anthropic/MODEL,openai/MODEL,ollama/MODEL --options now,later
  council run "Adopt the new queue?" --protocol advisor --advisors oracle,reviewer --chair openai/MODEL
  council run "Launch post" --protocol specialist --draft post.md --task-type content --chair google/MODEL`;

export function addRunnerVerbs(program: Command): void {
  program.commandsGroup("Models:");
  defineVerb(program, "run [question]", "convene a council and have models deliberate")
    .addOption(configOption())
    .addOption(choice("--protocol <name>", "the kind of council", ["cross-model", "advisor", "specialist"]))
    .option("--brief <file>", "a convene payload in JSON; flags override its fields")
    .option("--context <file>", "material for every member (repeatable; - is stdin)", repeated)
    .option("--chair <name>", CHAIR_HELP)
    .option("--thread <id>", "the new thread's id")
    .option("--run-id <id>", "the planner's run that this belongs to")
    .option("--tag <key=value>", "a tag (repeatable)", tagPairs)
    .addOption(choice("--risk-tier <tier>", "T3 and T4 always wait for a ruling", riskTiers))
    .option("--action <text>", "what the decision gates")
    .option("--record-dissent", "always on")
    .optionsGroup("Cross-model councils:")
    .option("--members <names>", "models, separated by commas; ID=MODEL names the seat", repeated)
    .option("--options <answers>", "the possible answers, separated by commas or as a JSON list", repeated)
    .option("--max-rounds <n>", "rounds, counting the first (default: 2)", wholeNumber)
    .option("--token-budget <n>", "cut rounds and members to fit this many tokens", wholeNumber)
    .optionsGroup("Advisor councils:")
    .option("--advisors <names>", "profiles or models (default: those named council-*)", repeated)
    .option("--max-passes <n>", "2 or 3 (default: 2)", wholeNumber)
    .option("--scope <text>", "what the advisors should cover")
    .option("--non-goals <text>", "what they should leave aside (repeatable)", repeated)
    .option("--evidence-targets <text>", "where they should look first (repeatable)", repeated)
    .optionsGroup("Specialist councils:")
    .option("--draft <file>", "the text under review")
    .option("--task-type <type>", "picks the specialists from the routing table")
    .option("--specialists <names>", "profiles or models", repeated)
    .option("--high-stakes", "an adversary has the last look")
    .option("--strategic", "a person must rule on the result")
    .optionsGroup("Experiments:")
    .option("--batch <file>", "a table with a question in each row; run it again to resume")
    .option("--tags <columns>", "the batch's columns to keep as tags, which outlive erasure", repeated)
    .addHelpText("after", `${EXAMPLES}\n${ENDINGS}`)
    .action(async (question, options) =>
      options.batch === undefined
        ? (await import("../run/run.js")).run(question, options)
        : (await import("../run/batch.js")).batch(question, options),
    );

  defineVerb(program, "resume <thread>", "make the calls that an open thread still needs")
    .addOption(configOption())
    .option("--chair <name>", CHAIR_HELP)
    .addHelpText("after", ENDINGS)
    .action(async (thread, options) => (await import("../run/run.js")).resume(thread, options));
}

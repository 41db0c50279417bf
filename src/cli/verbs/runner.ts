import type { Command, Option } from "commander";
import { riskTiers } from "../../domain/vocabulary.js";
import { choice, commander, configOption, defineVerb, tagPairs, wholeNumber } from "../define.js";

const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

function dollars(text: string): number {
  if (/^\$?(\d+\.?\d*|\.\d+)$/.test(text)) return Number(text.replace("$", ""));
  throw new commander.InvalidArgumentError("Write it in US dollars, such as 0.50.");
}

const maxCostOption = (): Option =>
  new commander.Option(
    "--max-cost <usd>",
    "start no call that would take this command past so many US dollars",
  ).argParser(dollars);

const FILE_HELP = "a file or a folder for every member to read (repeatable; - is stdin)";
const DRY_RUN_HELP = "estimate the calls and their cost, and convene nothing";

const CHAIR_HELP = "the model that chairs, or `me` to take the chair's turns yourself";

const ENDINGS = `
Exit status: 0 go, 3 pending or a dry run, 4 no-go, 1 refused or left unfinished, 2 wrong usage.`;

const EXAMPLES = `
Examples:
  council run "Shard now or later?" --members anthropic/MODEL,openai/MODEL,ollama/MODEL --options now,later
  council run "Is it safe to deploy?" --file CHANGES.md --options yes,no --action "deploy 4.2" && ./deploy
  council run "Adopt the new queue?" --protocol advisor --advisors oracle,reviewer --chair openai/MODEL
  council run "Launch post" --protocol specialist --draft post.md --task-type content --chair google/MODEL`;

export function addRunnerVerbs(program: Command): void {
  program.commandsGroup("Models:");
  defineVerb(program, "ask <question>", "have several models answer, review each other and merge the best")
    .addOption(configOption())
    .option("--file <path>", FILE_HELP, repeated)
    .option("--follows <thread>", "carry on that conversation, with its members")
    .option("--quick", "skip the review")
    .option("--members <names>", "models, separated by commas (default: those from council init)", repeated)
    .option("--chair <name>", "the model that writes the final answer (default: the first member)")
    .option("--thread <id>", "the new thread's id")
    .addOption(maxCostOption())
    .option("--dry-run", DRY_RUN_HELP)
    .addHelpText("after", '\nExample:\n  git diff main | council ask "What could this change break?" --file docs/')
    .action(async (question, options) => (await import("../run/ask.js")).ask(question, options));

  defineVerb(program, "run [question]", "convene a council and have models deliberate")
    .addOption(configOption())
    .addOption(choice("--protocol <name>", "the kind of council", ["cross-model", "advisor", "specialist"]))
    .option("--brief <file>", "a convene payload in JSON; flags override its fields")
    .option("--context <file>", "material for every member (repeatable; - is stdin)", repeated)
    .option("--file <path>", FILE_HELP, repeated)
    .option("--chair <name>", CHAIR_HELP)
    .addOption(maxCostOption())
    .option("--dry-run", DRY_RUN_HELP)
    .option("--thread <id>", "the new thread's id")
    .option("--run-id <id>", "the planner's run that this belongs to")
    .option("--tag <key=value>", "a tag (repeatable)", tagPairs)
    .option("--record-dissent", "always on")
    .optionsGroup("Gating an action:")
    .option("--action <text>", "what the decision gates, as text or a JSON object; every member sees it")
    .option("--proceed-on <options>", "the options that let it go ahead (default: yes, of yes and no)", repeated)
    .addOption(choice("--risk-tier <tier>", "T3 and T4 always wait for a ruling", riskTiers))
    .option("--valid-for <seconds>", "how long a go can be redeemed (default: a day)", wholeNumber)
    .option("--rule-within <seconds>", "make it no-go if no ruling comes in this time", wholeNumber)
    .option("--no-sign-off", "do not ask the members to sign off; a person must then rule")
    .optionsGroup("Cross-model councils:")
    .option("--members <names>", "models, separated by commas; ID=MODEL names the seat", repeated)
    .option("--options <answers>", "the possible answers, separated by commas or as a JSON list", repeated)
    .option("--policy <json|file>", `thresholds, earlyStop or a learned gate, as in '{"gate": "gate.json"}'`)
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
    .addOption(maxCostOption())
    .addHelpText("after", `${ENDINGS}\nA panel ends as under ask: with its answer and 0.`)
    .action(async (thread, options) => (await import("../run/resume.js")).resume(thread, options));

  program
    .command("init")
    .description("choose your members among the models on offer, for every folder")
    .option("--members <names>", "these, separated by commas, without asking", repeated)
    .option("--yes", "take the suggestion without asking")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../run/init.js")).init(options));

  program
    .command("models")
    .description("list what your keys and Ollama offer, and check the configured seats")
    .addOption(configOption())
    .option("--all", "list every model")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../run/models.js")).models(options));

  program
    .command("allow")
    .description("let this folder's council.config.json, as it is now, start programs and reach other addresses")
    .option("--revoke", "take that back")
    .option("--json", "print JSON")
    .action(async (options) => (await import("../run/allow.js")).allow(options));
}

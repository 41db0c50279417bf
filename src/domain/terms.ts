import { closest, distance } from "fastest-levenshtein";
import { z } from "zod";
import { checked } from "./check.js";
import { listed, quoted, refuse } from "./errors.js";
import type { Bar, BriefFacts } from "./facts.js";
import { action, listOf, text, words } from "./fields.js";
import { caseless } from "./normalized.js";
import { policySchema } from "./policy.js";
import type { Settings } from "./settings.js";
import { DAY_SECONDS, type Data, type RiskTier, riskTiers } from "./vocabulary.js";

const seconds = z
  .int()
  .min(1)
  .max(3660 * DAY_SECONDS);

export const fileSchema = z.strictObject({ name: words, text });

/** What any brief may say since rules 2, beside its protocol's own fields. */
export const termsSchema = z.looseObject({
  action: action.nullish().describe("What the decision gates. Every member sees it."),
  proceedOn: z.array(words).min(1).nullish().describe("The options that let the action go ahead."),
  validForSeconds: seconds.nullish().describe("How long a go can be redeemed. A day unless given."),
  ruleWithinSeconds: seconds.nullish().describe("A thread that awaits a ruling for longer becomes no-go."),
  signOff: z.boolean().nullish().describe("false waives it, and the thread then goes to a person."),
  policy: policySchema.nullish(),
  files: listOf(fileSchema).describe("Shown to every member, with line numbers."),
  run: z.boolean().nullish().describe("Has the service call the models."),
  chair: words.nullish().describe("The model that chairs a council that is run."),
  metadata: z.unknown().optional().describe("Your own fields. They are stored, erasable, and shown to no model."),
});

export type Terms = z.infer<typeof termsSchema>;

const bare = (key: string): string => key.toLowerCase().replace(/[^a-z]/g, "");

/** A misspelt `riskTier` must not pass for no tier. */
export function refuseUnknownKeys(data: Data, own: z.ZodObject): void {
  const unknown = Object.keys(data).find(
    (key) => !Object.hasOwn(own.shape, key) && !Object.hasOwn(termsSchema.shape, key) && data[key] !== undefined,
  );
  if (unknown === undefined) return;
  const known = [...Object.keys(own.shape), ...Object.keys(termsSchema.shape)];
  const sought = bare(unknown.slice(0, 64));
  const near =
    (sought.length > 3 && known.find((key) => bare(key).includes(sought))) || closest(sought, known.map(bare));
  const nearest = known.find((key) => bare(key) === bare(near)) as string;
  const hint = distance(sought, bare(nearest)) <= 2 ? `Did you mean ${nearest}?` : `The nearest is ${nearest}.`;
  refuse(
    "INVALID_COMMAND",
    `This brief has no key ${quoted(unknown)}. ${hint} Fields of your own belong under metadata.`,
    `data.${unknown.slice(0, 128)}`,
  );
}

/** JSON readers round such a number, so two actions on different ids would pass for one. */
export function checkNumbers(action: unknown): void {
  if (typeof action === "object" && action !== null) Object.values(action).forEach(checkNumbers);
  else if (typeof action === "number" && Math.abs(action) > Number.MAX_SAFE_INTEGER) {
    refuse("INVALID_COMMAND", "The action has a number too large to keep exactly. Send it as a string.", "data.action");
  }
}

export function barFor({ action }: Data, { actions = {} }: Settings): Bar | undefined {
  if (action == null) return undefined;
  const { tool } = action as Data;
  const own = typeof tool === "string" && Object.hasOwn(actions, tool) ? actions[tool] : undefined;
  return (own ?? actions["*"]) && { ...actions["*"], ...own };
}

const REFUSALS = ["no", "reject", "block", "deny", "stop", "abort", "fail", "no-go"];

const plainWord = (option: string): string =>
  caseless(option.slice(0, 64))
    .replace(/[.!]+$/, "")
    .replace(/[ _]/, "-");

function proceedOnOf(terms: Terms, options: readonly string[], recorded: BriefFacts | undefined): number[] | undefined {
  const invalid = (message: string): never => refuse("INVALID_COMMAND", message, "data.proceedOn");
  if (options.length === 0)
    return terms.proceedOn ? invalid("proceedOn lists options, and there are none.") : undefined;
  const places = options.map((_, place) => place);
  if (terms.proceedOn) {
    const placeOf = new Map(options.map((option, place) => [caseless(option), place]));
    const named = new Set(
      terms.proceedOn.map(
        (name) =>
          placeOf.get(caseless(name)) ??
          invalid(`${quoted(name)} is not an option. Choose from ${listed(options.map(quoted))}.`),
      ),
    );
    if (terms.action != null && named.size === options.length) {
      invalid("With every option in proceedOn, the members could not refuse the action. Add an option that does.");
    }
    return places.filter((place) => named.has(place));
  }
  if (recorded?.proceedOn) return recorded.proceedOn;
  const plain = options.map(plainWord);
  if (terms.action != null && plain.toSorted().join() !== "no,yes") {
    invalid(`Say in proceedOn which of ${listed(options.map(quoted))} let the action go ahead.`);
  }
  return places.filter((place) => !REFUSALS.includes(plain[place] as string));
}

const rank = (tier: RiskTier | undefined): number => riskTiers.indexOf(tier as RiskTier);

/** The terms as facts. `options` have been checked by the protocol. */
export function termsFacts(
  data: Data,
  options: readonly string[],
  bar: Bar | undefined,
  recorded: BriefFacts | undefined,
): Partial<BriefFacts> {
  const terms = checked(termsSchema, data);
  checkNumbers(terms.action);
  const asked = (data.riskTier ?? undefined) as RiskTier | undefined;
  return {
    riskTier: rank(asked) < rank(bar?.minTier) ? bar?.minTier : asked,
    action: terms.action == null ? undefined : { validForSeconds: terms.validForSeconds ?? DAY_SECONDS, bar },
    proceedOn: proceedOnOf(terms, options, recorded),
    signOff: terms.signOff === false ? false : undefined,
    ruleWithinSeconds: terms.ruleWithinSeconds ?? undefined,
    run: terms.run || undefined,
  };
}

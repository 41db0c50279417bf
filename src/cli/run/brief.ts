import { fstatSync } from "node:fs";
import { messageOf, refuse } from "../../domain/errors.js";
import type { Data } from "../../domain/vocabulary.js";
import { withGateRead } from "../../handlers/gate-file.js";
import { storeLocation } from "../../open.js";
import { isObject } from "../../research/text-file.js";
import { numbered } from "../../runner/brief.js";
import { type AttachedFile, readFiles, readText } from "../../runner/files.js";
import { splitList } from "../../runner/lists.js";
import type { Convening } from "../../runner/run.js";
import type { WriterOptions } from "../define.js";
import { tell } from "../output.js";
import { readPolicy } from "../policy.js";

export interface RunFlags extends WriterOptions {
  readonly protocol?: string;
  readonly brief?: string;
  readonly context?: string[];
  readonly chair?: string;
  readonly thread?: string;
  readonly runId?: string;
  readonly tag?: Record<string, string>;
  readonly riskTier?: string;
  readonly action?: string;
  readonly proceedOn?: string[];
  readonly validFor?: number;
  readonly ruleWithin?: number;
  readonly signOff?: boolean;
  readonly file?: string[] | undefined;
  readonly maxCost?: number;
  readonly dryRun?: boolean;
  readonly members?: string[];
  readonly options?: string[];
  readonly maxRounds?: number;
  readonly tokenBudget?: number;
  readonly policy?: string;
  readonly advisors?: string[];
  readonly maxPasses?: number;
  readonly scope?: string;
  readonly nonGoals?: string[];
  readonly evidenceTargets?: string[];
  readonly draft?: string;
  readonly taskType?: string;
  readonly specialists?: string[];
  readonly highStakes?: boolean;
  readonly strategic?: boolean;
  readonly batch?: string;
  readonly tags?: string[];
}

const FLAGS_OF: Readonly<Record<string, readonly (keyof RunFlags)[]>> = {
  "cross-model": ["members", "options", "proceedOn", "maxRounds", "tokenBudget"],
  advisor: ["advisors", "maxPasses", "scope", "nonGoals", "evidenceTargets"],
  specialist: ["draft", "taskType", "specialists", "highStakes", "strategic"],
};

function parseJson(text: string, source: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    return refuse("INVALID_INPUT", `${source} is not valid JSON (${messageOf(error)}).`);
  }
}

export const filesIn = ({ file, store }: RunFlags): Promise<AttachedFile[]> | undefined =>
  file &&
  readFiles(file, { exclude: [storeLocation(store)], onSkip: (name, why) => tell(`Left out ${name}: ${why}.`) });

/** A payload, or a whole `convene` command. */
async function readBrief(path: string): Promise<Convening> {
  const value = parseJson(await readText(path), path);
  if (!isObject(value)) return refuse("INVALID_INPUT", `${path} must hold one JSON object: a convene's payload.`);
  return value.type === "convene" && isObject(value.data) ? { ...value, data: value.data } : { data: value };
}

async function readContext(paths: readonly string[]): Promise<string> {
  const texts = await Promise.all(paths.map(readText));
  return paths.length === 1
    ? (texts[0] as string)
    : texts.map((text, place) => `==> ${paths[place]} <==\n${text}`).join("\n\n");
}

export const listIn = (values: readonly string[] | undefined): string[] | undefined =>
  values?.flatMap((value) => splitList(value, [","]));

export const rosterIn = (values: readonly string[] | undefined): unknown[] | undefined =>
  values &&
  numbered(listIn(values) ?? []).map((name) => {
    const [, id, model] = /^([^=]+)=(.+)$/.exec(name) ?? [];
    return id ? { id, model } : name;
  });

/** A flag of another protocol would be stored and ignored, so it is refused. */
function protocolOf(flags: RunFlags, stated: unknown): unknown {
  const used = Object.entries(FLAGS_OF).flatMap(([protocol, names]) =>
    names.filter((name) => flags[name] !== undefined).map((name) => ({ protocol, name })),
  );
  const protocol = flags.protocol ?? stated ?? used.at(-1)?.protocol;
  const stray = used.find((flag) => flag.protocol !== protocol);
  if (!stray) return protocol;
  const flag = `--${stray.name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  return refuse(
    "INVALID_USAGE",
    `${flag} is for ${stray.protocol} councils, not ${protocol} ones. See council run --help.`,
  );
}

export async function conveningOf(question: string | undefined, flags: RunFlags): Promise<Convening> {
  const fromStdin = [flags.brief, flags.draft, flags.batch, ...(flags.context ?? []), ...(flags.file ?? [])].filter(
    (path) => path === "-",
  );
  if (fromStdin.length > 1) refuse("INVALID_USAGE", "Standard input can be read only once. Give - to one flag.");
  // Unlike ask, it leaves the pipe alone: a script may be running it in a loop over that pipe's lines.
  if (fromStdin.length === 0 && fstatSync(0).isFIFO())
    tell("Standard input is a pipe, and is not read. For the members to see it, give --file -.");
  const files = await filesIn(flags);
  const base = flags.brief === undefined ? { data: {} as Data } : await readBrief(flags.brief);
  const protocol = protocolOf(flags, flags.brief === undefined ? undefined : (base.data.protocol ?? undefined));
  const { riskTier, chair, maxRounds, tokenBudget, maxPasses, scope, nonGoals, evidenceTargets } = flags;
  const { taskType, highStakes, strategic } = flags;
  const given = {
    ...{ protocol, riskTier, chair, maxRounds, tokenBudget, maxPasses, scope, nonGoals, evidenceTargets },
    ...{ taskType, highStakes, strategic },
    [protocol === "specialist" ? "task" : "question"]: question,
    context: flags.context && [base.data.context, await readContext(flags.context)].filter(Boolean).join("\n\n"),
    tags: flags.tag && { ...(base.data.tags as object), ...flags.tag },
    files: files && [...(Array.isArray(base.data.files) ? base.data.files : []), ...files],
    // A slip in an object's JSON must not turn it into a text, for which another bar holds.
    action: flags.action?.trimStart().startsWith("{") ? parseJson(flags.action, "--action") : flags.action,
    proceedOn: listIn(flags.proceedOn),
    validForSeconds: flags.validFor,
    ruleWithinSeconds: flags.ruleWithin,
    signOff: flags.signOff === false ? false : undefined,
    options: listIn(flags.options),
    policy: await withGateRead(
      flags.policy === undefined
        ? base.data.policy
        : { ...(base.data.policy as object), ...(await readPolicy(flags.policy)) },
    ),
    modelBindings: rosterIn(flags.members),
    advisors: rosterIn(flags.advisors),
    specialists: rosterIn(flags.specialists),
    draft: flags.draft === undefined ? undefined : await readText(flags.draft),
  };
  const data = {
    ...base.data,
    ...Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined)),
  };
  if (protocol === "specialist" && data.draft === undefined)
    refuse("INVALID_USAGE", "Specialists review a draft. Name its file with --draft.");
  return {
    ...base,
    ...(flags.thread !== undefined && { threadId: flags.thread }),
    ...(flags.runId !== undefined && { runId: flags.runId }),
    data,
  };
}

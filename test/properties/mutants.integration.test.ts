import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { root, scratch } from "../support/files.js";
import { audit } from "./hostile-councils.js";

/** The engine, with one passage of one of the domain's files replaced. */
async function mutant(file, passage, replacement) {
  const path = join(root, "src/domain", file);
  const source = readFileSync(path, "utf8");
  expect(source).toContain(passage);
  const outfile = join(scratch(), "engine.mjs");
  const setup = ({ onLoad }) =>
    onLoad({ filter: /\.ts$/ }, (loaded) =>
      loaded.path === path ? { contents: source.replace(passage, replacement), loader: "ts" } : undefined,
    );
  const entryPoints = [join(root, "test/properties/engine.ts")];
  await build({
    entryPoints,
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    plugins: [{ name: "mutate", setup }],
  });
  return import(pathToFileURL(outfile).href);
}

const off = (reason) => [reason, `${reason} false &&`];

test.each([
  ["the sign-off of free text", "cross-model/gate.ts", "isOwnWord ? [] : memberIds(thread)", "[]"],
  ["the sign-off of a reworded answer", "cross-model/gate.ts", "|| facts.verbatim", "|| facts.position !== null"],
  ["the sign-off of a memo", "advisor/protocol.ts", "signers: memberIds(thread)", "signers: []"],
  ["the sign-off of a changed artifact", "specialist/protocol.ts", "review.seq > revised", "true"],
  ["the sign-off of an action", "gate.ts", "brief.action && !brief.proceedOn", "false"],
  ["the count of endorsements", "gate.ts", "word?.endorse &&", "word &&"],
  ["the count of proceed", "gate.ts", "word.proceed !== false", "true"],
  ["every specialist's word", "specialist/protocol.ts", "needsAll: true,", ""],
  ["not-endorsed", "gate.ts", ...off('"not-endorsed":')],
  ["a lost seat counting against", "support.ts", "!isLost(thread, member)", "true"],
  ["a cut-off seat counting against", "support.ts", "facts.cutOff?.includes(member)", "false"],
  ["a lost seat staying on the roster", "support.ts", "actor === ENGINE ?", 'facts.reason === "budget" ?'],
  ["a missing confidence as 0", "support.ts", "backers.get(member) ?? 0", "backers.get(member) ?? 1"],
  ["a sign-off's own confidence", "gate.ts", "backers.set(member, word.confidence)", "backers.set(member, 0.9)"],
  ["a confidence staying with its answer", "cross-model/protocol.ts", "&& position === before?.position;", ";"],
  ["the members' confidence", "cross-model/gate.ts", ...off('"members-unsure":')],
  ["the chair's confidence", "cross-model/gate.ts", ...off('"low-confidence":')],
  ["the advisors' and specialists' confidence", "support.ts", "brief.policy !== undefined", "false"],
  ["one-model", "gate.ts", ...off('"one-model":')],
  ["unsettled", "cross-model/gate.ts", ...off("unsettled:")],
  ["one advisor alone", "advisor/synthesis.ts", ...off("degraded:")],
  ["owner-decisions", "advisor/protocol.ts", ...off('"owner-decisions":')],
  ["a claim left to the owner", "advisor/synthesis.ts", "referred.has(facts.claim)", "false"],
  ["a verdict's reason", "advisor/synthesis.ts", "rules1 || reason.trim()", "true"],
  ["showing the action", "next.ts", "action: inKeyOrder(action ?? undefined)", "action: undefined"],
  ["proceedOn", "gate.ts", "refused || against", "refused"],
  ["a refused action", "gate.ts", "refused || against", "against"],
  ["self-reported", "gate.ts", ...off('"self-reported":')],
  ["asked-again", "gate.ts", ...off('"asked-again":')],
  ["the tier", "clearance.ts", 'tier === "T3"', "false"],
])("the oracle finds a false go without %s", async (_, ...change) =>
  expect(audit(await mutant(...change), 2027, 10_000).fault).toBeDefined(),
);

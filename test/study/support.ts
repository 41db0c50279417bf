import { expect, onTestFinished } from "vitest";
import { openLedger } from "../../src/index.js";
import { convene, critiques, proposals, resolve, seats, synthesize } from "../support/commands.js";

export const yesNo = ["yes", "no"];

/** A council that gives these answers round by round. `truth` is an answer, or whether the decision was correct. */
export function council(rounds, truth, brief = {}, confidences = []) {
  const turns = rounds.flatMap((answers, round) => {
    const more = { confidence: confidences[round] === undefined ? 0.9 : confidences[round] };
    if (round === 0) return proposals(answers, more);
    return [...(round > 1 ? [synthesize({ final: false })] : []), ...critiques(answers, more)];
  });
  const outcome = typeof truth === "boolean" ? { correct: truth } : { answer: truth };
  return [
    convene({ modelBindings: seats.slice(0, rounds[0].length), maxRounds: rounds.length, options: yesNo, ...brief }),
    ...turns,
    synthesize(),
    ...(truth === undefined ? [] : [resolve(outcome)]),
  ];
}

export async function sendAll(ledger, commands) {
  const replies = await Promise.all(commands.map((command) => ledger.send(command)));
  expect(replies.filter(({ ok }) => !ok)).toEqual([]);
}

export const numbered = (threads) =>
  threads.flatMap((commands, n) => commands.map((command) => ({ ...command, threadId: `t${n}` })));

/** A ledger whose threads are `t0`, `t1` and so on. */
export async function ledgerOf(...threads) {
  const ledger = await openLedger({ store: ":memory:" });
  onTestFinished(() => ledger.close());
  await sendAll(ledger, numbered(threads));
  return ledger;
}

/** Holds a study to its promise: every number is finite, and every `null` has its reason beside it. */
export function sound(value, path = "study") {
  if (typeof value === "number" && !Number.isFinite(value)) expect.fail(`${path} is ${value}`);
  if (typeof value !== "object") return value;
  for (const [name, figure] of Object.entries(value)) {
    if (figure !== null) sound(figure, `${path}.${name}`);
    else if (!/\w.*\.$/.test(value.unavailable?.[name])) expect.fail(`${path}.${name} is null with no reason`);
  }
  return value;
}

export const figuresOf = async (ledger, options) => sound(await ledger.study(options)).groups.all;
export const studyOf = async (...threads) => figuresOf(await ledgerOf(...threads));

export const costing = (input, commands) =>
  commands.map((command) => (command.actor ? { ...command, tokens: { input } } : command));

export const erase = { type: "erase", data: { reason: "privacy" } };

/** The same figures but for the last digits, which depend on the order in which sums were taken. */
export const rounded = (figures) =>
  JSON.parse(JSON.stringify(figures, (_key, value) => (typeof value === "number" ? +value.toFixed(8) : value)));

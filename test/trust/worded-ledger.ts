import { expect } from "vitest";
import { rebuild } from "../../src/handlers/projections.js";
import { principal } from "../support/ledger.js";
import { councilSaying, filesHolding, named, newLedger } from "./support.js";

export const WORD = "quokka";
export const eraseCommand = (threadId) => ({ type: "erase", threadId, data: { reason: "privacy" } });

/** Copies the first `commands` of a thread that says the word, as `council fork` does. */
export async function fork(ledger, parent, threadId, commands) {
  const origin = { kind: "fork", parent, seq: 0, hash: (await ledger.log(parent))[0].hash };
  const copies = councilSaying(threadId, WORD).slice(0, commands);
  return Promise.all(copies.map((command) => ledger.engine.send(command, { ...principal, origin })));
}

/** The thread `t` says the word, in short and in long texts, among others. It has a fork, which has an open one. */
export async function worded(kind = "SQLite") {
  const ledger = await newLedger(kind);
  const [own, others] = [councilSaying("t", WORD, 900), named(8).map((id) => councilSaying(id, "wombat", 40))];
  await ledger.sendAll(own.flatMap((command, place) => [command, ...others.map((thread) => thread[place])]));
  await fork(ledger, "t", "child", 8);
  await fork(ledger, "child", "grandchild", 2);
  await rebuild(ledger.engine);
  expect(filesHolding(ledger.dir, WORD)).not.toEqual([]);
  return ledger;
}

export function holdsWord({ dir, standIn }) {
  standIn?.log.scavenge();
  return [...filesHolding(dir, WORD), ...(standIn?.holds(WORD) ? ["the server"] : [])];
}

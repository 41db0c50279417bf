import { canonicalJson } from "../../src/integrity/canonical.js";
import { commitmentOf, hashOf } from "../../src/integrity/seal.js";

// Ways to tamper with a log, which is a list of stored events. Each changes `log` in place, around the event `victim`,
// and gives the fault that `verify` must report. `pick(n)` draws a whole number below n.

const threadOf = (log, { threadId }) => log.filter((event) => event.threadId === threadId);
const remove = (log, events) => log.splice(0, log.length, ...log.filter((event) => !events.includes(event)));
const at = ({ threadId, seq }, code) => ({ threadId, seq, code });

function edit(event, change) {
  const record = JSON.parse(event.record);
  change(record);
  event.record = canonicalJson(record);
}

/** What a careful forger does: every commitment, link and hash of the thread is made right again. */
export function rehash(log, victim) {
  let prev = null;
  for (const [seq, event] of threadOf(log, victim).entries()) {
    edit(event, (record) => {
      Object.assign(record, { seq, prev });
      if (event.text !== undefined) record.commitment = commitmentOf(event.salt, event.text);
    });
    prev = hashOf(event.record);
    Object.assign(event, { seq, hash: prev });
  }
}

const reword = (event) => Object.assign(event, { text: canonicalJson({ ...JSON.parse(event.text), note: "forged" }) });
const flipClearance = (event) =>
  edit(event, ({ facts }) => Object.assign(facts, { clearance: facts.clearance === "go" ? "no-go" : "go" }));
const otherHex = (hex) => (hex[0] === "0" ? "1" : "0") + hex.slice(1);

export const tamperings = {
  "changed text": (_, victim) => at(reword(victim), "TEXT_CHANGED"),
  "a changed salt": (_, victim) => at(Object.assign(victim, { salt: otherHex(victim.salt) }), "TEXT_CHANGED"),
  "removed text": (_, victim) => at(Object.assign(victim, { text: undefined }), "TEXT_MISSING"),
  "a whole thread's text removed, with no erasure"(log, victim) {
    for (const event of threadOf(log, victim)) event.text = undefined;
    return at({ ...victim, seq: 0 }, "TEXT_MISSING");
  },
  "changed facts"(_, victim) {
    flipClearance(victim);
    return at(victim, "HASH_MISMATCH");
  },
  "a changed byte"(_, victim, pick) {
    const place = pick(victim.record.length);
    victim.record = `${victim.record.slice(0, place)}~${victim.record.slice(place + 1)}`;
    return at(victim, "HASH_MISMATCH");
  },
  "a changed hash": (_, victim) => at(Object.assign(victim, { hash: otherHex(victim.hash) }), "HASH_MISMATCH"),
  "an event changed with its own hash"(_, victim) {
    edit(victim, (record) => Object.assign(record, { actor: "impostor" }));
    victim.hash = hashOf(victim.record);
    return at(victim, "EVENT_REWRITTEN");
  },
  "text rewritten, with all hashes recomputed"(log, victim) {
    rehash(log, reword(victim));
    return at(victim, "EVENT_REWRITTEN");
  },
  "facts rewritten, with all hashes recomputed"(log, victim) {
    flipClearance(victim);
    rehash(log, victim);
    return at(victim, "EVENT_REWRITTEN");
  },
  "a broken schema, with all hashes recomputed"(log, victim) {
    edit(victim, ({ facts }) => Object.assign(facts, { clearance: "maybe" }));
    rehash(log, victim);
    return at(victim, "SCHEMA_VIOLATION");
  },
  "a gap"(log, victim, pick) {
    const thread = threadOf(log, victim);
    const lost = thread[pick(thread.length - 1)];
    remove(log, [lost]);
    return at(lost, "EVENT_MISSING");
  },
  "a gap closed, with all hashes recomputed"(log, victim, pick) {
    const thread = threadOf(log, victim);
    const lost = thread[pick(thread.length - 1)];
    remove(log, [lost]);
    rehash(log, victim);
    return at(lost, "EVENT_REWRITTEN");
  },
  "a dropped tail"(log, victim) {
    const tail = threadOf(log, victim).slice(Math.max(1, victim.seq));
    remove(log, tail);
    return at(tail[0], "TAIL_DROPPED");
  },
  "a dropped thread"(log, victim) {
    remove(log, threadOf(log, victim));
    return at({ ...victim, seq: 0 }, "THREAD_DROPPED");
  },
  "the log cut short"(log, victim) {
    log.splice(log.indexOf(victim));
    return at(victim, victim.seq === 0 ? "THREAD_DROPPED" : "TAIL_DROPPED");
  },
  "two of a thread's events swapped"(log, victim, pick) {
    const thread = threadOf(log, victim);
    const first = pick(thread.length - 1);
    const [one, other] = [log.indexOf(thread[first]), log.indexOf(thread[first + 1])];
    [log[one], log[other]] = [log[other], log[one]];
    return at(thread[first], "CHAIN_BROKEN");
  },
  "a thread's end moved behind later events"(log, victim) {
    const threads = [victim, ...log].map((event) => threadOf(log, event).at(-1));
    const last = threads.find((event) => event !== log.at(-1));
    remove(log, [last]);
    log.push(last);
    return at(last, "EVENT_MOVED");
  },
  "a thread slipped in"(log, victim) {
    const copy = threadOf(log, victim).map((event) => ({ ...event, threadId: "backdated" }));
    for (const event of copy) edit(event, (record) => Object.assign(record, { threadId: "backdated" }));
    log.splice(log.indexOf(victim), 0, ...copy);
    rehash(log, copy[0]);
    return at(copy[0], "EVENT_INSERTED");
  },
  "a thread relabelled"(log, victim) {
    const fault = at(victim, "CHAIN_BROKEN");
    for (const event of threadOf(log, victim)) event.threadId = "another";
    return fault;
  },
};

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { verifyBundle } from "../../src/audit/bundles/verify-bundle.js";
import { rootOfLeaves } from "../../src/integrity/merkle.js";
import { inclusionProof } from "../../src/integrity/proofs.js";
import { quickCli } from "../support/cli.js";
import { convene, inThread, resolve } from "../support/commands.js";
import {
  codesOf,
  councilSaying,
  councils,
  examples,
  named,
  newLedger,
  pathsIn,
  stores,
  withDatabase,
} from "./support.js";

describe.each(stores)("on %s", (kind) => {
  test("any thread's bundle verifies with no store and gives its record", async () => {
    const ledger = await newLedger(kind);
    await ledger.sendAll([...examples(), ...councils(...named(36)), ...inThread("open", [convene()])]);
    await ledger.erase("t5", { reason: "secret" });
    const { key } = await ledger.checkpoint();
    for (const threadId of [...new Set(examples().map(({ threadId }) => threadId)), "t0", "t5", "t17", "t35", "open"]) {
      const bundle = JSON.parse(JSON.stringify(await ledger.bundle(threadId)));
      expect(verifyBundle(bundle, { key })).toMatchObject({ problems: [], record: await ledger.record(threadId) });
    }
  });
});

async function bundled() {
  const ledger = await newLedger();
  await ledger.sendAll([...councilSaying("neighbour", "quokka"), ...councils("t", "later")]);
  const early = await ledger.bundle("t");
  await ledger.play(resolve({ answer: "Red" }));
  return { ledger, early, bundle: await ledger.bundle("t"), key: (await ledger.checkpoint()).key };
}

test("a bundle tells nothing of other threads", async () => {
  expect(JSON.stringify((await bundled()).bundle)).not.toMatch(/quokka|neighbour|later/);
});

test("a bundle cut short fails, even with a true proof of its new last event", async () => {
  const { ledger, bundle, key } = await bundled();
  const leaves = (await ledger.log()).map(({ hash }) => hash);
  const index = leaves.indexOf(bundle.events.at(-2).hash);
  const proof = inclusionProof(index, leaves.length, (start, end) => rootOfLeaves(leaves.slice(start, end)));
  const hashes = proof.map((hash) => Buffer.from(hash, "hex").toString("base64"));
  const cut = { ...bundle, events: bundle.events.slice(0, -1), proof: { index, hashes } };
  expect(codesOf(verifyBundle(cut, { key }))).toEqual(["HEAD_MISMATCH"]);
});

test("a bundle fails with withheld text, a lost beginning, an earlier head note or another ledger's key", async () => {
  const { bundle, early, key } = await bundled();
  const withheld = bundle.events.map(({ data, salt, ...event }) =>
    event.seq === 2 ? event : { ...event, data, salt },
  );
  expect(codesOf(verifyBundle({ ...bundle, events: withheld }, { key }))).toEqual(["TEXT_MISSING"]);
  expect(codesOf(verifyBundle({ ...bundle, events: bundle.events.slice(1) }, { key }))).toEqual(["EVENT_MISSING"]);
  expect(codesOf(verifyBundle({ ...bundle, head: early.head }, { key }))).toEqual(["HEAD_MISMATCH"]);
  expect(verifyBundle(bundle, { key: (await bundled()).key })).toMatchObject({ ok: false, record: null });
});

test("a bundle can prove that it extends the auditor's checkpoint, and a rewritten history cannot", async () => {
  const { ledger, early, bundle, key } = await bundled();
  const witness = { checkpoint: early.checkpoint, key };
  expect(verifyBundle(await ledger.bundle("t", witness), witness).problems).toEqual([]);
  expect(codesOf(verifyBundle(bundle, witness))).toEqual(["CHECKPOINT_MISMATCH"]);

  const rewritten = await newLedger();
  writeFileSync(`${rewritten.store}-key`, readFileSync(`${ledger.store}-key`));
  await rewritten.sendAll(councils("x", "t", "y", "z"));
  await expect(rewritten.bundle("t", witness)).rejects.toThrow("does not extend");
  const forged = { ...(await rewritten.bundle("t")), consistency: (await ledger.bundle("t", witness)).consistency };
  expect(codesOf(verifyBundle(forged, witness))).toEqual(["CHECKPOINT_MISMATCH"]);
});

test("a malformed bundle is a problem like any other, in plain words", async () => {
  const { bundle, key } = await bundled();
  const said = (value) => verifyBundle(value, { key }).problems.map(({ code, message }) => `${code}: ${message}`);
  expect(said({ ...bundle, note: "x" })).toEqual([expect.stringMatching(/^BUNDLE_MALFORMED: .*a field "note"/)]);
  expect(said({ ...bundle, events: [] })).toEqual([expect.stringMatching(/^BUNDLE_MALFORMED: .*no valid events/)]);
  expect(said(undefined)).toEqual([expect.stringMatching(/^BUNDLE_MALFORMED: This is not/)]);
});

test("no change to any part of a bundle gives an ok or a crash", async () => {
  const { bundle, key } = await bundled();
  const deep = JSON.parse(`${"[".repeat(20_000)}${"]".repeat(20_000)}`);
  const values = fc.oneof(
    fc.jsonValue({ maxDepth: 2 }),
    fc.constantFrom(undefined, null, 2 ** 53, -1, "", [], {}, "deep"),
  );
  const holds = (path, value) => {
    const box = { bundle: structuredClone(bundle) };
    const steps = ["bundle", ...path];
    const parent = steps.slice(0, -1).reduce((node, step) => node[step], box);
    if (JSON.stringify(parent[steps.at(-1)]) === JSON.stringify(value)) return true;
    // In a list, JSON has null for what is absent.
    parent[steps.at(-1)] = value === "deep" ? deep : value === undefined && Array.isArray(parent) ? null : value;
    return !verifyBundle(box.bundle, { key }).ok;
  };
  await fc.assert(fc.property(fc.constantFrom(...pathsIn(bundle)), values, holds), {
    seed: 11,
    numRuns: 700,
    examples: [
      [["proof", "hashes", "0"], "deep"],
      [["events", "0", "data"], "deep"],
      [["events", "0", "facts"], "deep"],
    ],
  });
});

test.each([
  ["removed", (path) => rmSync(path)],
  ["not a database", (path) => writeFileSync(path, "rubbish".repeat(999))],
  ["behind", (path) => withDatabase(path, "DELETE FROM tiles WHERE number > 0; DELETE FROM progress")],
  ["wrong in a root", (path) => withDatabase(path, "UPDATE subtrees SET root = lower(hex(zeroblob(32)))")],
  ["wrong in its leaves", (path) => withDatabase(path, "UPDATE tiles SET hashes = zeroblob(8192) WHERE number = 0")],
  ["wrong in its names", (path) => withDatabase(path, "UPDATE tiles SET owners = replace(owners, 't3 ', 'xx ')")],
])("a tree's file that is %s is made again", async (_, spoil) => {
  const ledger = await newLedger();
  await ledger.sendAll(councils(...named(70)));
  const bundle = await ledger.bundle("t3");
  spoil(`${ledger.store}-tree`);
  expect(await ledger.bundle("t3")).toEqual(bundle);
});

test("the command line writes a bundle, never over another file, and checks it with no store", async () => {
  const [cli, auditor] = [quickCli(), quickCli()];
  await cli.send(...councils("t"));
  const { key } = await cli.json("checkpoint");
  const out = join(auditor.dir, "t.json");
  expect(await cli.json("bundle", "t", "--out", out)).toMatchObject({ ok: true, events: 8 });
  expect((await cli.json("bundle", "t", "--out", `${cli.store}-key`)).error.message).toContain("is not a bundle");
  expect((await cli.json("bundle", "nobody")).error.code).toBe("THREAD_NOT_FOUND");

  const checked = await auditor.run(["verify", "--bundle", out, "--key", key]);
  expect(checked).toMatchObject({ status: 0, stdout: expect.stringMatching(/Which colour\?.*ok: 8 events/s) });
  expect((await auditor.run(["verify", "--bundle", out])).status).toBe(2);
  writeFileSync(out, readFileSync(out, "utf8").replace("Which colour", "Which flavour"));
  const failed = await auditor.run(["verify", "--bundle", out, "--key", key]);
  expect(failed).toMatchObject({ status: 1, stdout: expect.stringMatching(/^t, event 0: TEXT_CHANGED/) });
});

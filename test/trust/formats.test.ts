import { createHash, generateKeyPairSync } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../src/integrity/canonical.js";
import { headText, openCheckpoint, signCheckpoint } from "../../src/integrity/checkpoint.js";
import { rootOfLeaves } from "../../src/integrity/merkle.js";
import { openNote, parseVerifier, signerOf, signNote } from "../../src/integrity/note.js";
import { consistencyProof, inclusionProof, provesConsistency, provesInclusion } from "../../src/integrity/proofs.js";
import { outsideFile, readLines } from "../support/files.js";

const hex = (base64) => Buffer.from(base64 ?? "", "base64").toString("hex");
const vectors = (context, name) => readLines(outsideFile(context, `vectors/${name}.jsonl`));

test("canonical JSON passes the public vectors", (context) => {
  const all = vectors(context, "jcs");
  expect(all.length).toBeGreaterThan(0);
  for (const { name, input, output } of all) expect(canonicalJson(JSON.parse(input)), name).toBe(output);
});

test("inclusion proofs pass the public vectors", (context) => {
  const all = vectors(context, "merkle-inclusion");
  expect(all.length).toBeGreaterThan(90);
  for (const { leafIdx, treeSize, root, leafHash, proof, desc, wantErr } of all) {
    const tree = { size: treeSize, root: hex(root) };
    expect(provesInclusion((proof ?? []).map(hex), hex(leafHash), leafIdx, tree), desc).toBe(!wantErr);
  }
});

test("consistency proofs pass the public vectors", (context) => {
  const all = vectors(context, "merkle-consistency");
  expect(all.length).toBeGreaterThan(90);
  for (const { size1, size2, root1, root2, proof, desc, wantErr } of all) {
    const [old, tree] = [
      { size: size1, root: hex(root1) },
      { size: size2, root: hex(root2) },
    ];
    expect(provesConsistency((proof ?? []).map(hex), old, tree), desc).toBe(!wantErr);
  }
});

test("every proof that we make in small trees holds, and only for its own leaf", () => {
  const leaves = Array.from({ length: 34 }, (_, n) => createHash("sha256").update(`${n}`).digest("hex"));
  const subtreeRoot = (start, end) => rootOfLeaves(leaves.slice(start, end));
  const treeOf = (size) => ({ size, root: subtreeRoot(0, size) });
  for (let size = 1; size < leaves.length; size++) {
    for (let index = 0; index < size; index++) {
      const proof = inclusionProof(index, size, subtreeRoot);
      expect(provesInclusion(proof, leaves[index], index, treeOf(size))).toBe(true);
      expect(provesInclusion(proof, leaves[index + 1], index, treeOf(size))).toBe(false);
      const link = consistencyProof(index + 1, size, subtreeRoot);
      expect(provesConsistency(link, treeOf(index + 1), treeOf(size))).toBe(true);
      expect(provesConsistency(link, { size: index + 1, root: leaves[33] }, treeOf(size))).toBe(false);
    }
  }
});

const newSigner = () => signerOf(generateKeyPairSync("ed25519").privateKey);
const [signer, other] = [newSigner(), newSigner()];
const tree = { size: 7, root: "ab".repeat(32) };
const note = signCheckpoint(tree, signer);

test("a checkpoint opens with its own key alone, and beside a witness's signature", () => {
  expect(openCheckpoint(note, parseVerifier(signer.key))).toEqual(tree);
  expect(openCheckpoint(note, other)).toBeUndefined();
  const cosigned = note + signNote(openNote(note, signer), other).split("\n\n")[1];
  expect(openCheckpoint(cosigned, signer)).toEqual(tree);
});

test("a thread's head note cannot pass for a checkpoint", () => {
  const head = signNote(headText(signer.name, tree, { threadId: "t", seq: 0, hash: tree.root }), signer);
  expect(openNote(head, signer)).toBeDefined();
  expect(openCheckpoint(head, signer)).toBeUndefined();
});

const edited = (text) =>
  fc
    .tuple(fc.nat(text.length), fc.nat(3), fc.string({ unit: "binary", maxLength: 2 }))
    .map(([at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut))
    .filter((result) => result !== text);

test("no edit of a note or of a verifier key is accepted", async () => {
  const options = { seed: 5, numRuns: 1500 };
  await fc.assert(
    fc.property(edited(note), (text) => openCheckpoint(text, signer) === undefined),
    options,
  );
  await fc.assert(
    fc.property(edited(signer.key), (key) => parseVerifier(key) === undefined),
    options,
  );
});

import { createPublicKey, hash, type KeyObject, sign, verify } from "node:crypto";

// Signed notes as in c2sp.org/signed-note, with Ed25519 keys.

export interface Verifier {
  readonly name: string;
  readonly id: Buffer;
  readonly publicKey: KeyObject;
  /** `NAME+ID+KEY`, as an auditor keeps it. */
  readonly key: string;
}

export interface Signer extends Verifier {
  readonly privateKey: KeyObject;
}

const ED25519 = Buffer.of(1);
const ID_BYTES = 4;
const MOST_SIGNATURES = 100;

export const base64Of = (hex: string): string => Buffer.from(hex, "hex").toString("base64");

/** Node's decoder skips what it does not understand, so only text that encodes back the same is taken. */
export function fromBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

function verifierOf(name: string, bytes: Buffer): Verifier {
  const typed = Buffer.concat([ED25519, bytes]);
  const id = hash("sha256", Buffer.concat([Buffer.from(`${name}\n`), typed]), "buffer").subarray(0, ID_BYTES);
  const publicKey = createPublicKey({
    format: "jwk",
    key: { kty: "OKP", crv: "Ed25519", x: bytes.toString("base64url") },
  });
  return { name, id, publicKey, key: `${name}+${id.toString("hex")}+${typed.toString("base64")}` };
}

/** The name comes from the key, so that a key file needs nothing beside it. */
export function signerOf(privateKey: KeyObject): Signer {
  const bytes = Buffer.from(privateKey.export({ format: "jwk" }).x as string, "base64url");
  return { ...verifierOf(`council-ledger/${hash("sha256", bytes).slice(0, 16)}`, bytes), privateKey };
}

export function parseVerifier(key: string): Verifier | undefined {
  const [, name, encoded = ""] = /^([^\s+]{1,256})\+[0-9a-f]{8}\+(\S{44})$/.exec(key) ?? [];
  const typed = fromBase64(encoded);
  if (name === undefined || typed?.length !== 33) return undefined;
  const verifier = verifierOf(name, typed.subarray(1));
  return verifier.key === key ? verifier : undefined;
}

/** `text` is whole lines, each with its newline. */
export function signNote(text: string, { name, id, privateKey }: Signer): string {
  const signature = Buffer.concat([id, sign(null, Buffer.from(text), privateKey)]);
  return `${text}\n— ${name} ${signature.toString("base64")}\n`;
}

/** The note's text, if this key signed it. Others' signatures, such as a witness's, may stand beside that one. */
export function openNote(note: string, { name, id, publicKey }: Verifier): string | undefined {
  const end = note.lastIndexOf("\n\n");
  if (end < 0 || !note.endsWith("\n")) return undefined;
  const text = note.slice(0, end + 1);
  const lines = note.slice(end + 2, -1).split("\n");
  if (lines.length > MOST_SIGNATURES) return undefined;
  let signed = false;
  for (const line of lines) {
    const [, signer, encoded = ""] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
    const signature = fromBase64(encoded);
    if (signer === undefined || !signature) return undefined;
    if (signer !== name || !signature.subarray(0, ID_BYTES).equals(id)) continue;
    if (!verify(null, Buffer.from(text), publicKey, signature.subarray(ID_BYTES))) return undefined;
    signed = true;
  }
  return signed ? text : undefined;
}

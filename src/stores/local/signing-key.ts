import { createPrivateKey, generateKeyPairSync, type KeyObject, randomUUID } from "node:crypto";
import { closeSync, fsyncSync, linkSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { codeOf, refuse } from "../../domain/errors.js";
import { type Signer, signerOf } from "../../integrity/note.js";
import { NoKeyError, type SigningKey } from "../storage.js";

const newKey = (): KeyObject => generateKeyPairSync("ed25519").privateKey;

function readKey(path: string): Signer | undefined {
  let pem: Buffer;
  try {
    pem = readFileSync(path);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new NoKeyError(`Cannot read the signing key ${path} (${codeOf(error)}). Check the path and its permissions.`);
  }
  try {
    const key = createPrivateKey(pem);
    if (key.asymmetricKeyType === "ed25519") return signerOf(key);
  } catch {
    // OpenSSL's own words would tell a user less than those below.
  }
  throw new NoKeyError(`${path} is not an Ed25519 private key in PEM form. Put the ledger's signing key there.`);
}

function sync(path: string): void {
  const file = openSync(path, "r");
  try {
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}

/** Linked into place whole and durably, so that racing writers get one key and no checkpoint outlives its key. */
function makeKey(path: string): Signer {
  const draft = `${path}.${randomUUID()}`;
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, newKey().export({ type: "pkcs8", format: "pem" }), { mode: 0o600, flag: "wx", flush: true });
    try {
      linkSync(draft, path);
    } finally {
      rmSync(draft);
    }
    if (process.platform !== "win32") sync(dirname(path));
  } catch (error) {
    if (codeOf(error) !== "EEXIST")
      throw new NoKeyError(
        `Cannot make the signing key ${path} (${codeOf(error)}). Name a file with COUNCIL_SIGNING_KEY.`,
      );
  }
  return readKey(path) ?? refuse("INVALID_CONFIG", `${path} leads nowhere. Put the ledger's signing key there.`);
}

export function keyInFile(path: string): SigningKey {
  /** So that no message repeats a secret, and no file is named after one. */
  const holdsKey = path.includes("PRIVATE");
  const at = async <Result>(work: (path: string) => Result): Promise<Result> => {
    if (holdsKey) throw new NoKeyError("COUNCIL_SIGNING_KEY holds a key. Set it to the path of a key file.");
    return work(path);
  };
  return { name: holdsKey ? "COUNCIL_SIGNING_KEY" : path, read: () => at(readKey), make: () => at(makeKey) };
}

/** For a ledger in memory. The user's real key must not sign a log that vanishes with the process. */
export function keyInMemory(): SigningKey {
  let signer: Signer | undefined;
  const make = async (): Promise<Signer> => (signer ??= signerOf(newKey()));
  return { name: "in memory", read: make, make };
}

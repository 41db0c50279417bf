import { createHash } from "node:crypto";
import { normalized } from "../domain/normalized.js";
import { CHAIR, ENGINE, IDENTIFIER, PRINCIPAL, THREAD_ID } from "../domain/vocabulary.js";

// A name's identifier depends on that name alone, so that it is the same in every file and in every order of rows.

const reserved: readonly string[] = [CHAIR, ENGINE, PRINCIPAL];

/** What can be read of a name, and a digest of the whole to tell it from all others. */
function withDigest(name: string, room = 128): string {
  const digest = createHash("sha256").update(normalized(name)).digest("hex").slice(0, 12);
  const readable = name
    .slice(0, 512)
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^A-Za-z0-9._]+/g, "-")
    .replace(/^[._-]+/, "")
    .slice(0, Math.min(60, room - 13))
    .replace(/-$/, "");
  return readable ? `${readable}-${digest}` : digest;
}

/** Spaces become `--` where that can be undone: `GPT 4o` and `GPT-4o` stay apart, and both stay easy to type. */
function respelled(name: string): string | undefined {
  return /--|- | -| {2}| $/.test(name) ? undefined : name.replaceAll(" ", "--");
}

type Taken = ReadonlySet<string>;

function validName(name: string, isValid: (id: string) => boolean, room: number, taken?: Taken): string {
  if (isValid(name)) return name;
  const id = respelled(name);
  return id && isValid(id) && !taken?.has(id) ? id : withDigest(name, room);
}

/** `taken` holds the source's own names that have `--` in them, which a respelled name must not meet. */
export const identifierFor = (name: string, taken?: Taken): string =>
  validName(name, (id) => IDENTIFIER.test(id), 128, taken);

export const memberIdFor = (name: string, taken?: Taken): string =>
  reserved.includes(name) ? withDigest(name) : identifierFor(name, taken);

export const threadIdFor = (name: string, prefix = "", taken?: Taken): string =>
  prefix + validName(name, (id) => THREAD_ID.test(prefix + id), 128 - prefix.length, taken);

/** A tag's key is a column's name, where a space stands for `_`. */
export const tagKeyFor = (name: string): string => identifierFor(name.trim().replace(/\s+/g, "_"));

/** The identifier under which to look for a name that was typed as its source spells it. */
export const soughtName = (name: string): string => identifierFor(name.trim());

export const soughtTag = ([key, value]: readonly [string, string]): [string, string] => [
  tagKeyFor(key),
  soughtName(String(value)),
];

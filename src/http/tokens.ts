import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { refuse } from "../domain/errors.js";
import { ENGINE, IDENTIFIER, type Role, roles } from "../domain/vocabulary.js";

/** Who holds a token. A token that was given no name is named after its role. */
export interface Caller {
  readonly name: string;
  readonly role: Role;
}

export interface Grant extends Caller {
  readonly token: string;
}

const VISIBLE_ASCII = /^[!-~]+$/;

export const variableOf = (role: Role): string => `COUNCIL_${role.toUpperCase()}_TOKEN`;

// No message quotes an entry, not even its name: in a mistyped entry, that may be part of the token.
function grantOf(entry: string, place: number, role: Role): Grant {
  const mend = (fault: string): never => refuse("INVALID_CONFIG", `Entry ${place + 1} of ${variableOf(role)} ${fault}`);
  const colon = entry.indexOf(":");
  const name = colon < 0 ? role : entry.slice(0, colon).trim();
  const token = entry.slice(colon + 1).trim();
  if (!IDENTIFIER.test(name) || name === ENGINE) {
    mend(`has an unusable name. Write name:token, with a name of letters, digits or . _ @ -, other than ${ENGINE}.`);
  }
  if (token === "") mend("has a name and no token. Write name:token.");
  if (!VISIBLE_ASCII.test(token))
    mend("has a space or a character outside ASCII in its token. Split entries by commas.");
  return { name, role, token };
}

export function readGrants(environment: NodeJS.ProcessEnv): Grant[] {
  const grants = roles.flatMap((role) =>
    (environment[variableOf(role)] ?? "")
      .split(",")
      .flatMap((entry, place) => (entry.trim() === "" ? [] : [grantOf(entry, place, role)])),
  );
  for (const grant of grants) {
    const first = grants.find(({ token }) => token === grant.token) as Grant;
    if (first === grant) continue;
    const where = [...new Set([first.role, grant.role].map(variableOf))].join(" and ");
    refuse("INVALID_CONFIG", `One token stands twice in ${where}. Give each holder a token of its own.`);
  }
  return grants;
}

export const newToken = (): string => randomBytes(24).toString("base64url");

const digestOf = (token: string): Buffer => hash("sha256", token, "buffer");

export type Authenticate = (authorization: string | undefined) => Caller | undefined;

/** It compares digests, and always all of them, so the time tells nothing of a token's letters, length or place. */
export function authenticator(grants: readonly Grant[]): Authenticate {
  const known = grants.map(({ token, ...caller }) => ({ digest: digestOf(token), caller }));
  return (authorization) => {
    const presented = digestOf(/^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? "");
    let found: Caller | undefined;
    for (const { digest, caller } of known) if (timingSafeEqual(digest, presented)) found = caller;
    return found;
  };
}

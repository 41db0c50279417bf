import { refuse } from "../../domain/errors.js";

export interface Address {
  /** A connection string for each server that may be the primary. These hold the password. */
  readonly servers: readonly string[];
  /** For messages: no user, password or option. */
  readonly name: string;
}

const SHAPE = /^postgres(?:ql)?:\/\/([^/?#]*@)?([^@/?#]*)(\/[^@?#]*)?(\?[^@#]*)?$/i;
const HOST = /^(?:[\w.%-]*|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/** No part of the address is quoted: in a malformed one, any part may be the password. */
const badAddress = (fault: string): never =>
  refuse(
    "INVALID_USAGE",
    `The store's address ${fault}. Write it as postgres://USER:PASSWORD@HOST:5432/DATABASE.`,
    "store",
  );

/** Takes libpq's URIs, with their list of hosts, which `pg` does not. */
export function parseAddress(location: string): Address {
  const [, user = "", hosts = "", database = "", options = ""] =
    SHAPE.exec(location.trim()) ?? badAddress("is malformed (percent-encode any / ? # or @ in a password)");
  // As in /ledger&password=…, with the ? mistyped.
  if (/[&=;\s]/.test(database)) badAddress("has options that do not follow a ?");
  const servers = hosts.split(",").map((host) => {
    const match = HOST.exec(host);
    if (!match || Number(match[1]) > 65_535) badAddress("names no valid host and port");
    return `postgres://${user}${host}${database}${options}`;
  });
  return { servers, name: `postgres://${hosts}${database}` };
}

import { isIPv4 } from "node:net";
import { listed, refuse } from "../../domain/errors.js";

export interface Address {
  /** What the client is given. It holds no password, because the client prints it in its warnings. */
  readonly connectionString: string;
  readonly credentials: { readonly username: string; readonly password: string } | undefined;
  /** One server can hold many ledgers. */
  readonly ledger: string;
  readonly deadlineMs: number;
  /** For messages, and again with no password. */
  readonly name: string;
}

const DEFAULT_LEDGER = "main";
const SHAPE = /^(?:esdb|kurrentdb)(\+discover)?:\/\/(?:([^/?#]*)@)?([^@/?#]*)\/?(?:\?([^@#]*))?$/i;
const HOST = /^[\w.-]+(?::(\d{1,5}))?$/;
const [FLAG, COUNT, TEXT] = [/^(true|false)$/, /^[1-9]\d{0,8}$/, /^[^?]+$/];

const valueShapes = new Map([
  ["ledger", /^[A-Za-z0-9][\w-]{0,63}$/],
  ["tls", FLAG],
  ["tlsCAFile", TEXT],
  ["tlsVerifyCert", FLAG],
  ["userCertFile", TEXT],
  ["userKeyFile", TEXT],
  ["defaultDeadline", COUNT],
  ["connectionName", TEXT],
  ["maxDiscoverAttempts", COUNT],
  ["discoveryInterval", COUNT],
  ["gossipTimeout", COUNT],
  ["keepAliveInterval", /^(-1|\d{1,9})$/],
  ["keepAliveTimeout", /^(-1|\d{1,9})$/],
  ["nodePreference", TEXT],
  ["throwOnAppendFailure", FLAG],
]);
/** Accepted, since other programs share the address, but a ledger always needs the leader and its conflicts. */
const overruled = ["nodePreference", "throwOnAppendFailure"];

/** No part of the address is quoted: in a malformed one, any part may be the password. */
export const badAddress = (fault: string): never =>
  refuse(
    "INVALID_USAGE",
    `The store's address ${fault}. Write it as esdb://USER:PASSWORD@HOST:2113?tls=true.`,
    "store",
  );

function optionsIn(query: string): Map<string, string> {
  const options = new Map<string, string>();
  for (const [place, pair] of query.split("&").filter(Boolean).entries()) {
    const [given = "", ...rest] = pair.split("=");
    const known = [...valueShapes].find(([key]) => key.toLowerCase() === given.toLowerCase());
    if (!known)
      return badAddress(`has an unknown option in place ${place + 1} (known: ${listed([...valueShapes.keys()])})`);
    const [[key, shape], value] = [known, rest.join("=")];
    if (options.has(key)) badAddress(`gives ${key} twice`);
    if (!shape.test(value)) badAddress(`has a value for ${key} that does not match ${shape.source}`);
    options.set(key, value);
  }
  return options;
}

function credentialsIn(user: string): Address["credentials"] {
  const colon = user.indexOf(":");
  if (colon < 1) badAddress("needs both a user and a password before the @");
  try {
    return { username: decodeURIComponent(user.slice(0, colon)), password: decodeURIComponent(user.slice(colon + 1)) };
  } catch {
    return badAddress("has a % in its user or password that must be written as %25");
  }
}

export function parseAddress(location: string): Address {
  const [, discover = "", user, hosts = "", query = ""] =
    SHAPE.exec(location.trim()) ?? badAddress("is malformed (percent-encode any / ? # or @ in a password or a path)");
  for (const host of hosts.split(",")) {
    const port = HOST.exec(host)?.[1] ?? 2113;
    if (!HOST.test(host) || Number(port) > 65535) badAddress("names no valid host and port");
  }
  const options = optionsIn(query);
  // The client sends the host as the TLS server name, and Node refuses an IP address there.
  if (options.get("tls") !== "false" && hosts.split(/[,:]/).some(isIPv4))
    badAddress("needs a host name from the server's certificate in place of the IP address, or else tls=false");
  const ledger = options.get("ledger") ?? DEFAULT_LEDGER;
  for (const key of ["ledger", ...overruled]) options.delete(key);
  const server = `esdb${discover.toLowerCase()}://${hosts}`;
  return {
    connectionString:
      server + [...options].map(([key, value], place) => `${place ? "&" : "?"}${key}=${value}`).join(""),
    credentials: user === undefined ? undefined : credentialsIn(user),
    ledger,
    deadlineMs: Number(options.get("defaultDeadline") ?? 10_000),
    name: ledger === DEFAULT_LEDGER ? server : `${server}?ledger=${ledger}`,
  };
}

import { advisor } from "./advisor/protocol.js";
import { crossModel } from "./cross-model/protocol.js";
import { refuse } from "./errors.js";
import { panel } from "./panel/protocol.js";
import type { Protocol } from "./protocol.js";
import { specialist } from "./specialist/protocol.js";
import { type ProtocolName, protocolNames } from "./vocabulary.js";

export const DEFAULT_PROTOCOL = "cross-model";

export const protocols: Readonly<Record<ProtocolName, Protocol>> = {
  "cross-model": crossModel,
  advisor,
  specialist,
  panel,
};

/** The fields under which briefs list their seats. */
export const ROSTER_FIELDS = [...new Set(Object.values(protocols).map(({ rosterField }) => rosterField))];

export const protocolNamed = (name: unknown): Protocol =>
  protocolNames.includes(name as ProtocolName)
    ? protocols[name as ProtocolName]
    : refuse("INVALID_COMMAND", `data.protocol must be one of ${protocolNames.join(", ")}.`, "data.protocol");

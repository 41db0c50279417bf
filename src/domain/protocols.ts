import { advisor } from "./advisor/protocol.js";
import { crossModel } from "./cross-model/protocol.js";
import { refuse } from "./errors.js";
import type { Protocol } from "./protocol.js";
import { specialist } from "./specialist/protocol.js";

export const DEFAULT_PROTOCOL = "cross-model";

export const protocols: ReadonlyMap<unknown, Protocol> = new Map<unknown, Protocol>([
  ["cross-model", crossModel],
  ["advisor", advisor],
  ["specialist", specialist],
]);

export const protocolNamed = (name: unknown): Protocol =>
  protocols.get(name) ??
  refuse("INVALID_COMMAND", `data.protocol must be one of ${[...protocols.keys()].join(", ")}.`, "data.protocol");

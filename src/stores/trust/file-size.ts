import { statSync } from "node:fs";
import type { OpenedStore } from "../open.js";

/** The size of a SQLite ledger's file. Zero for any other store. */
export const fileBytes = ({ remote, filePrefix }: OpenedStore): number =>
  remote || filePrefix === undefined ? 0 : (statSync(filePrefix, { throwIfNoEntry: false })?.size ?? 0);

import { type Connection, codeOf } from "./connection.js";

/** Whether the indexes that threads are read through agree with the tables that scans read. Texts have no index. */
export function indexesHold(db: Connection): boolean {
  try {
    return ["threads", "events"].every((table) => db.pragma(`integrity_check(${table})`, { simple: true }) === "ok");
  } catch (error) {
    if (codeOf(error).startsWith("SQLITE_CORRUPT")) return false;
    throw error;
  }
}

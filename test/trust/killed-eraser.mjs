// usage: node killed-eraser.mjs STORE THREAD STEP. Erases a thread, and is killed at one step of it.
import { engineOn, openStorage } from "../../dist/open.js";
import { Database } from "../../dist/stores/sqlite/connection.js";

const [location, threadId, step] = process.argv.slice(2);
const die = () => process.kill(process.pid, "SIGKILL");
const storage = await openStorage(location, "existing");

const { pragma } = Database.prototype;
Database.prototype.pragma = function (sql, options) {
  const whose = this.name.endsWith("-views") ? "projections'" : "log's";
  if (sql.includes("TRUNCATE") && step === `before the ${whose} journal is emptied`) die();
  return pragma.call(this, sql, options);
};

const dying = {
  "before forks are erased": { pendingErasures: die },
  "before text is deleted": { destroyText: die },
  "before completion": { completeErasures: die },
};
const engine = await engineOn({ ...storage, store: { ...storage.store, ...dying[step] } }, {});
await engine.send({ type: "erase", threadId, data: { reason: "privacy" } }, { via: "library", role: "principal" });
await engine.close();

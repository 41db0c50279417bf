// usage: node killed-eraser.mjs STORE THREAD STEP. Erases a thread, and is killed at one step of it.
import { engineOn, openStorage } from "../../dist/open.js";
import { Database } from "../../dist/stores/sqlite/connection.js";

const [location, threadId, step] = process.argv.slice(2);
const die = () => process.kill(process.pid, "SIGKILL");
const storage = await openStorage(location, "existing");

const { exec } = Database.prototype;
Database.prototype.exec = function (sql) {
  const rewrites = sql.includes("VACUUM") && (this.name.endsWith("-views") ? "views" : "store");
  if (step === `before the ${rewrites} rewrite`) die();
  exec.call(this, sql);
  if (step === `after the ${rewrites} rewrite`) die();
  return this;
};

const dying = {
  "before forks are erased": { pendingErasures: die },
  "before text is deleted": { destroyText: die },
  "before completion": { completeErasures: die },
};
const engine = await engineOn({ ...storage, store: { ...storage.store, ...dying[step] } }, {});
await engine.send({ type: "erase", threadId, data: { reason: "privacy" } }, { via: "library", role: "principal" });
await engine.close();

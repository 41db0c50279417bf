// The floor: one table, no index, and text that is serialised already.
import Database from "better-sqlite3";
import { freshFile, rate, report, scriptedCouncil } from "../support.mjs";
import { requireDurable, TEXT } from "./measures.mjs";

const bodies = Array.from({ length: 32 }, (_, n) => scriptedCouncil(n, TEXT)).flatMap((council) =>
  council.map((command) => JSON.stringify(command)),
);

for (const callers of [1, 64]) {
  const db = new Database(freshFile());
  db.exec(
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE events (position INTEGER PRIMARY KEY, body TEXT)",
  );
  requireDurable({ ...db.pragma("journal_mode")[0], ...db.pragma("synchronous")[0] });
  const insert = db.prepare("INSERT INTO events (body) VALUES (?)");
  const commit = db.transaction((n) => {
    for (let row = n * callers; row < (n + 1) * callers; row++) insert.run(bodies[row % bodies.length]);
  });
  report(`commands, ${callers}`, callers * (await rate(commit)), "/s");
  db.close();
}

// Emmett on SQLite, with a decider that only checks the order of turns. It validates and hashes nothing.
import { setTimeout as pause } from "node:timers/promises";
import { CommandHandler } from "@event-driven-io/emmett";
import {
  getSQLiteEventStore,
  readMessagesBatch,
  SQLiteConnectionPool,
  sqliteConnection,
} from "@event-driven-io/emmett-sqlite";
import { freshFile, rate, report, scriptedCouncil, threadIdOf } from "../support.mjs";
import { bytesOnDisk, READ_THREADS, requireDurable, TEXT } from "./measures.mjs";

const decider = { initialState: () => [], evolve: (turns, event) => [...turns, event.data] };
const handle = CommandHandler(decider);
const eventOf = ({ type, ...data }) => ({ type, data });

async function open() {
  const fileName = freshFile();
  const connection = sqliteConnection({ fileName });
  // It switches to WAL without waiting, and a statement during the switch can crash the process.
  await pause(250);
  await connection.command("PRAGMA synchronous = FULL");
  const store = getSQLiteEventStore({
    fileName,
    pool: SQLiteConnectionPool({ fileName, connectionOptions: { singleton: true, connection } }),
  });
  await store.schema.migrate();
  requireDurable({
    ...(await connection.querySingle("PRAGMA journal_mode")),
    ...(await connection.querySingle("PRAGMA synchronous")),
  });
  // On one connection it acknowledges overlapping appends before they commit, so they are queued to be durable.
  let last = Promise.resolve();
  const appendToStream = (...args) => {
    last = last.then(() => store.appendToStream(...args));
    return last;
  };
  return { fileName, connection, store: { ...store, appendToStream } };
}

for (const callers of [1, 64]) {
  const { connection, store } = await open();
  const council = async (n) => {
    for (const [place, command] of scriptedCouncil(n, TEXT).entries()) {
      await handle(store, command.threadId, (turns) => {
        if (turns.length !== place) throw new Error("out of turn");
        return eventOf(command);
      });
    }
  };
  report(`commands, ${callers}`, 8 * (await rate(council, callers)), "/s");
  connection.close();
}

const { fileName, connection, store } = await open();
const ids = Array.from({ length: READ_THREADS }, (_, n) => threadIdOf(n));
for (const [n, id] of ids.entries()) await store.appendToStream(id, scriptedCouncil(n, TEXT).map(eventOf));
await connection.query("PRAGMA wal_checkpoint(TRUNCATE)");
report("size", bytesOnDisk(fileName) / READ_THREADS, "bytes");

const readOne = async (n) => {
  if ((await store.aggregateStream(ids[n % READ_THREADS], decider)).state.length !== 8)
    throw new Error("incomplete thread");
};
report("records", await rate(readOne), "/s");

async function foldAll() {
  const states = new Map();
  for (let batch = { currentGlobalPosition: 0n, areEventsLeft: true }; batch.areEventsLeft;) {
    batch = await readMessagesBatch(connection, { after: batch.currentGlobalPosition, batchSize: 1000 });
    for (const event of batch.messages)
      states.set(event.metadata.streamName, decider.evolve(states.get(event.metadata.streamName) ?? [], event));
  }
  if (states.size !== READ_THREADS) throw new Error("incomplete store");
}
report("fold", 8 * READ_THREADS * (await rate(foldAll)), "/s");
connection.close();

// LangGraph with its SQLite checkpointer. The nodes answer at once, so only the framework and its storage are timed.
import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { freshFile, rate, report, scriptedCouncil, threadIdOf } from "../support.mjs";
import { bytesOnDisk, requireDurable, TEXT } from "./measures.mjs";

const State = Annotation.Root({
  n: Annotation(),
  turns: Annotation({ reducer: (all, more) => all.concat(more), default: () => [] }),
});

function open() {
  const file = freshFile();
  const checkpointer = SqliteSaver.fromConnString(file);
  checkpointer.setup();
  const { db } = checkpointer;
  db.pragma("synchronous = FULL");
  requireDurable({ ...db.pragma("journal_mode")[0], ...db.pragma("synchronous")[0] });

  const builder = new StateGraph(State);
  const names = scriptedCouncil(0).map(({ id }) => id);
  for (const [place, name] of names.entries())
    builder.addNode(name, ({ n }) => ({ turns: [scriptedCouncil(n, TEXT)[place]] }));
  const steps = [[START], names.slice(0, 1), names.slice(1, 4), names.slice(4, 7), names.slice(7), [END]];
  for (const [place, before] of steps.slice(0, -1).entries()) {
    for (const name of steps[place + 1]) builder.addEdge(before.length > 1 ? before : before[0], name);
  }
  const graph = builder.compile({ checkpointer });
  const council = async (n) => {
    const { turns } = await graph.invoke({ n }, { configurable: { thread_id: threadIdOf(n) }, durability: "sync" });
    if (turns.length !== 8) throw new Error("incomplete council");
  };
  return { file, db, council };
}

// It needs a few hundred runs before the compiler has settled.
const warm = open();
for (let n = 0; n < 400; n++) await warm.council(n);
warm.db.close();

for (const callers of [1, 64]) {
  const { file, db, council } = open();
  report(`councils, ${callers}`, await rate(council, callers), "/s");
  db.pragma("wal_checkpoint(TRUNCATE)");
  if (callers === 64)
    report(
      "size",
      bytesOnDisk(file) / db.prepare("SELECT count(DISTINCT thread_id) FROM checkpoints").pluck().get(),
      "bytes",
    );
  db.close();
}

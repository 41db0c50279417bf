import { workerData } from "node:worker_threads";
import { answerCalls } from "../thread-calls.js";
import { openSqliteStore } from "./store.js";

await answerCalls(openSqliteStore(workerData, "existing"));

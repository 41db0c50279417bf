import { workerData } from "node:worker_threads";
import { openStore } from "../../stores/open.js";
import { answerCalls } from "../../stores/thread-calls.js";
import { collect } from "./collect.js";

const { store } = await openStore(workerData, "existing");
const target = { collect: collect.bind(null, store), close: () => store.close() };
await answerCalls(target);

import { workerData } from "node:worker_threads";
import { answerCalls } from "../thread-calls.js";
import { openViews } from "./views.js";

await answerCalls(openViews(workerData));

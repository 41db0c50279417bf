#!/usr/bin/env node
import { enableCompileCache } from "node:module";
import { userFolder } from "../runner/user-folders.js";

try {
  // Node's own choice is the temporary folder, where another user could leave code.
  enableCompileCache(`${userFolder("cache")}-compiled`);
} catch {
  // An account with no home folder does without.
}
await (await import("./program.js")).runProgram(process.argv.slice(2));

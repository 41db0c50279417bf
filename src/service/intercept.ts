import type { Engine } from "../handlers/commands/engine.js";

/** The same engine, with every command passing through `execute`. */
export const withExecute = (engine: Engine, execute: Engine["execute"]): Engine => ({
  ...engine,
  execute,
  send: (command, sender, options) => execute(command, sender, options).then(({ reply }) => reply),
});

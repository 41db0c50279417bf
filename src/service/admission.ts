import { checkAccess } from "../domain/access.js";
import { type Envelope, readCommand, type Sender } from "../domain/command.js";
import { problemOf, refuse } from "../domain/errors.js";
import type { LedgerEvent } from "../domain/facts.js";
import type { Engine } from "../handlers/commands/engine.js";
import { plainJson } from "../handlers/commands/plain-json.js";
import { newThreadId } from "../handlers/commands/random.js";
import { refusal } from "../handlers/commands/replies.js";
import type { Executed } from "../handlers/commands/writer.js";
import type { Config } from "../runner/config.js";
import type { Runner } from "../runner/runner.js";
import { type DailyCap, dailyCap } from "./daily-cap.js";
import { withExecute } from "./intercept.js";
import { someoneRuns } from "./presence.js";

const NOBODY_RUNS = "Nothing runs councils on this store. Start council serve --run or council worker --run.";

/** A fork or an import carries another thread's brief, and nobody asked to pay for it. */
const asksToRun = ({ type, data }: Envelope, { origin }: Sender): boolean =>
  type === "convene" && data?.run === true && !origin;

/**
 * The engine as every way in gets it. A brief with `run: true` is completed from the configuration, and refused with
 * `CANNOT_RUN` if it would sit idle or pass its planner's cap. What such a council spends is counted against that cap.
 * `configured` is asked only once one of these needs it.
 */
export function withAdmission(engine: Engine, configured: () => Config | Promise<Config>): Engine {
  const { store, settings } = engine;
  /** The last command given for each thread whose convene is still being checked. */
  const queues = new Map<unknown, Promise<unknown>>();
  let loading: ReturnType<typeof load> | undefined;
  const loaded = (): ReturnType<typeof load> => (loading ??= load());

  async function load(): Promise<{ runner: Runner; cap: DailyCap }> {
    const { createRunner } = await import("../runner/runner.js");
    const config = (await import("../runner/config.js")).checkConfig(await configured());
    return { runner: createRunner(engine, config), cap: dailyCap(store, config) };
  }

  async function admitted(sent: Envelope, sender: Sender): Promise<Envelope> {
    const command = readCommand(sent, newThreadId);
    checkAccess(command, sender.role, settings);
    // For a convene that is sent again, the engine has the true answer.
    const isNew = (await store.readThread(command.threadId)).length === 0;
    if (isNew && !(await someoneRuns(store))) refuse("CANNOT_RUN", NOBODY_RUNS, "data.run");
    const { runner, cap } = await loaded();
    const data = await runner.prepare(command.data);
    if (isNew && cap.applies(sender)) await cap.admit(sender, await runner.estimate(data));
    return { ...sent, data };
  }

  async function charge(first: LedgerEvent, usd: number | undefined): Promise<void> {
    const { runner, cap } = await loaded();
    if (!cap.applies(first.facts)) return;
    if (usd !== undefined) return cap.add(first.facts, usd);
    // Calls that are cut off report no usage, so closing a council that is being run costs a call for each seat.
    const estimate = await runner.estimate(first.data ?? {});
    await cap.add(first.facts, ((estimate.usd ?? 0) * (first.facts.roster as unknown[]).length) / estimate.calls || 0);
  }

  async function charged(executing: Promise<Executed>, usd?: number): Promise<Executed> {
    const { reply, after } = await executing;
    const first = reply.ok && !reply.duplicate ? after?.events[0] : undefined;
    // The command is stored, so a failure to count it must not make the runner pay for it again.
    if (first && (usd || first.facts.run)) await charge(first, usd).catch(() => {});
    return executing;
  }

  const execute: Engine["execute"] = (command, sender, options) => {
    const { type, data, tokens } = Object(command) as Envelope;
    const executing = engine.execute(command, sender, options);
    if (sender.runner) return tokens?.usd ? charged(executing, tokens.usd) : executing;
    return type === "skip" && data?.scope === "council" ? charged(executing) : executing;
  };

  /** A thread's later commands wait behind its convene, and so keep their order. */
  async function enqueue(...[command, sender, options]: Parameters<Engine["execute"]>): Promise<Executed> {
    const sent = plainJson(command) as Envelope;
    const started = (queues.get(sent.threadId) ?? Promise.resolve()).then(async () => [
      execute(asksToRun(sent, sender) ? await admitted(sent, sender) : sent, sender, options),
    ]);
    const [key, place] = [sent.threadId ?? Symbol(), started.catch(() => {})];
    queues.set(key, place);
    void place.then(() => queues.get(key) === place && queues.delete(key));
    return (await started)[0] as Promise<Executed>;
  }

  return {
    ...withExecute(engine, (command, sender, options) => {
      const sent = Object(command) as Envelope;
      if (!asksToRun(sent, sender) && !queues.has(sent.threadId)) return execute(command, sender, options);
      return enqueue(command, sender, options).catch((error) => ({ reply: refusal(command, problemOf(error)) }));
    }),
    async close() {
      await Promise.all(queues.values());
      await engine.close();
    },
  };
}

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testCli } from "../support/cli.js";
import { inThread, wholeCouncil } from "../support/commands.js";
import { parseLines, root, scratch, toLines } from "../support/files.js";
import { testStandIn } from "./support.js";

const withPassword = (url) => url.replace("esdb://", "kurrentdb://ada:hunter2@");

test("the verbs work on a server, and its password is in no output, file or file name", async () => {
  const standIn = await testStandIn();
  const cli = testCli({ COUNCIL_STORE: withPassword(standIn.url) });
  const outputs = [await cli.run(["list"])];
  expect(outputs[0].stderr).toContain("There is no ledger at esdb://127.0.0.1");
  for (const args of [["demo"], ["list"], ["rebuild"], ["replay"], ["verify"], ["show", "demo-launch-post"], ["log"]]) {
    outputs.push(await cli.run(args));
    expect(outputs.at(-1), args[0]).toMatchObject({ status: 0 });
  }
  standIn.inject(() => "denied");
  outputs.push(await cli.run(["list", "--json"]));
  expect(outputs.at(-1).stdout).toContain("denied access");

  const folder = join(standIn.cache, "council-ledger");
  const files = readdirSync(folder).map((name) => join(folder, name));
  expect(files.filter((path) => path.endsWith("-views")).map((path) => statSync(path).mode & 0o777)).toEqual([0o600]);
  expect(readdirSync(cli.dir)).toEqual([]);
  expect(JSON.stringify([outputs, files, files.map((path) => readFileSync(path, "latin1"))])).not.toContain("hunter2");
});

test("a mistyped address is refused, not made into a file", async () => {
  const cli = testCli({ COUNCIL_STORE: "esbd://ada:hunter2@127.0.0.1" });
  const { status, stdout, stderr } = await cli.run(["send"], toLines(inThread("t", wholeCouncil())));
  expect([status, `${stdout}${stderr}`.includes("hunter2"), readdirSync(cli.dir)]).toEqual([2, false, []]);
});

test("over TLS every call carries the password", async (context) => {
  context.skip(spawnSync("openssl", ["version"]).status !== 0, "needs openssl to make a certificate");
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(scratch(), name));
  const request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=stand-in -addext subjectAltName=DNS:localhost";
  execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const standIn = await testStandIn({ tls: { key: readFileSync(key), cert: readFileSync(cert) } });
  const seen = new Set();
  standIn.inject(({ headers }) => void seen.add(headers.authorization));
  const url = `${withPassword(standIn.url).replace("127.0.0.1", "localhost")}&tlsCAFile=${encodeURIComponent(cert)}`;
  const cli = testCli({ COUNCIL_STORE: url });
  expect((await cli.send(...wholeCouncil())).at(-1)).toMatchObject({ ok: true, status: "decided" });
  expect(await cli.lines("list")).toHaveLength(1);
  expect([...seen]).toEqual([`Basic ${btoa("ada:hunter2")}`]);
});

test("a writer killed between the text and the record loses nothing and doubles nothing when it sends again", async () => {
  const standIn = await testStandIn();
  const cli = testCli({ COUNCIL_STORE: standIn.url });
  const commands = inThread("t", wholeCouncil()).map((command, place) => ({ ...command, id: `c${place}` }));
  await cli.send(...commands.slice(0, 2));
  const child = cli.start(["send"]);
  standIn.inject(async ({ call, stream }) => {
    if (call !== "append" || stream !== "council.main.thread-t") return undefined;
    standIn.inject();
    child.kill("SIGKILL");
    return "denied";
  });
  child.stdin.end(toLines(commands));
  expect(await once(child, "close")).toEqual([null, "SIGKILL"]);
  expect((await cli.send(...commands)).map(({ duplicate }) => duplicate)).toEqual(
    commands.map((_, place) => place < 2),
  );
  expect((await cli.log()).map(({ commandId, data }) => [commandId, data])).toEqual(
    commands.map(({ id, data }) => [id, data]),
  );
});

test("the stand-in runs as a process, and keeps its data when it is killed", async () => {
  const [folder, serve] = [scratch(), join(root, "test/eventstore/serve.mjs")];
  async function start(port) {
    const child = spawn(process.execPath, [serve, "--port", port, "--file", join(folder, "data")]);
    onTestFinished(() => void child.kill("SIGKILL"));
    return { child, url: String((await once(child.stdout, "data"))[0]).trim() };
  }
  const { child, url } = await start("0");
  const cli = testCli({ COUNCIL_STORE: url, XDG_CACHE_HOME: folder });
  await cli.send(...wholeCouncil());
  const before = (await cli.run(["log"])).stdout;
  child.kill("SIGKILL");
  await once(child, "close");
  await start(new URL(url).port);
  expect([parseLines(before).length, (await cli.run(["log"])).stdout]).toEqual([8, before]);
});

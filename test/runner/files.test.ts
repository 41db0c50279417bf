import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { readFiles } from "../../src/runner/files.js";
import { scratch } from "../support/files.js";

function project() {
  const top = scratch();
  const files = {
    "outside.md": "private",
    "repo/.git/info/exclude": "mine.txt\n",
    "repo/.gitignore": "\ufeff*.log\r\nbuild/\r\n",
    "repo/build/out.js": "built",
    "repo/src/.gitignore": "!keep.log\n/local.ts\n",
    "repo/src/a.ts": "\ufeffone\r\ntwo\r\n",
    "repo/src/deep/local.ts": "deep",
    "repo/src/logo.png": Buffer.from([0x89, 0x50, 0, 1]),
    ...Object.fromEntries(
      [".env", "keep.log", "ledger.db-key", "local.ts", "mine.txt", "x.log"].map((name) => [`repo/src/${name}`, name]),
    ),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, name)), { recursive: true });
    writeFileSync(join(top, name), text);
  }
  const repo = join(top, "repo");
  symlinkSync(join(top, "outside.md"), join(repo, "src/link.md"));
  return { repo, exclude: [join(repo, "src/ledger.db")] };
}

test("a folder gives its text files that git does not ignore, once each, and says what else it left out", async () => {
  const { repo, exclude } = project();
  const skipped = [];
  const files = await readFiles([join(repo, "src"), join(repo, "src/a.ts")], {
    exclude,
    onSkip: (name) => skipped.push(relative(repo, name)),
  });
  expect(files.map(({ name }) => relative(repo, name))).toEqual([
    "src/.gitignore",
    "src/a.ts",
    "src/deep/local.ts",
    "src/keep.log",
  ]);
  expect(files[1].text).toBe("one\ntwo\n");
  expect(skipped).toEqual(["src/.env", "src/ledger.db-key", "src/link.md", "src/logo.png"]);
});

test("the user may name what is ignored", async () => {
  const { repo } = project();
  expect(await readFiles([join(repo, "build"), join(repo, "src/x.log")])).toMatchObject([
    { text: "built" },
    { text: "x.log" },
  ]);
});

test.each([
  ["../outside.md", /outside the working folder/],
  ["../absent.md", /outside the working folder/],
  ["src/link.md", /outside the working folder/],
  ["build/out.js", /git ignores it/],
  ["build", /git ignores it/],
  [".git/info/exclude", /git ignores it/],
  ["src/.env", /holds keys/],
  ["src/ledger.db-key", /belongs to the ledger/],
  ["src/logo.png", /not UTF-8/],
  ["-", /Cannot read -/],
])("an agent is refused %s", async (path, why) => {
  const { repo, exclude } = project();
  expect(await readFiles(["src/a.ts"], { within: repo, exclude })).toMatchObject([{ name: "src/a.ts" }]);
  await expect(readFiles([path], { within: repo, exclude })).rejects.toThrow(why);
});

test("more than a brief can hold is refused", async () => {
  const folder = scratch();
  for (const name of ["a", "b"]) writeFileSync(join(folder, name), "x".repeat(300_000));
  await expect(readFiles([folder])).rejects.toMatchObject({ code: "TOO_LARGE" });
});

const pem = generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" });

test("files that hold keys are left out and named, by their name or their content, and refused to an agent", async () => {
  const byName = `prod.env secrets.env PROD.ENV .env-prod .env.local prod.env.bak .envrc .dev.vars .pgpass id_dsa
    .git-credentials credentials.json app-secrets.yaml client_secret_1.json prod.tfvars terraform.tfstate.backup
    .aws/credentials .docker/config.json team.db-key team.db-signed team.db-views-wal`.split(/\s+/);
  const secret = {
    ...Object.fromEntries(byName.map((name) => [name, "PASSWORD=hunter2"])),
    "ledger-key": pem,
    "account.json": JSON.stringify({ private_key: pem }),
    "values.yaml": `key: |\r\n${pem.replace(/.*\n/g, (line) => `  ${line.trim()}\r\n`)}`,
    "old.txt": pem.replace("PRIVATE KEY-----", "RSA $&\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n"),
    "deploy.sh": `export TOKEN=ghp_${"a1".repeat(18)}`,
  };
  const harmless = {
    ...Object.fromEntries(
      ".env.example example.env env.ts config.env.ts secrets.ts id_rsa.pub sort-key env/a.py"
        .split(" ")
        .map((name) => [name, "x"]),
    ),
    "pem.ts": 'const isKey = (text) => text.startsWith("-----BEGIN PRIVATE KEY-----");',
  };
  const within = scratch();
  for (const [name, text] of Object.entries({ ...secret, ...harmless })) {
    mkdirSync(dirname(join(within, name)), { recursive: true });
    writeFileSync(join(within, name), text);
  }
  for (const options of [{}, { within }]) {
    const skipped = [];
    const short = (name) => name.replace(`${within}/`, "");
    const files = await readFiles([within], { ...options, onSkip: (name) => skipped.push(short(name)) });
    expect(files.map(({ name }) => short(name)).sort()).toEqual(Object.keys(harmless).sort());
    expect(skipped.sort()).toEqual(
      Object.keys(secret)
        .map((name) => name.replace("/credentials", ""))
        .sort(),
    );
  }
  for (const name of Object.keys(secret))
    await expect(readFiles([name], { within })).rejects.toMatchObject({ code: "FORBIDDEN" });
  expect(await readFiles([join(within, "ledger-key")])).toMatchObject([{ text: pem }]);
});

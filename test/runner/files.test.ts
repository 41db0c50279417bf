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

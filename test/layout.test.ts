import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { expect, test } from "vitest";
import { root } from "./support/files.js";

const layers = [
  ["domain"],
  ["integrity"],
  ["projections"],
  ["stores"],
  ["handlers"],
  ["audit"],
  ["runner", "research"],
  ["service"],
  ["open.ts"],
  ["cli", "http", "mcp", "bus", "index.ts"],
];
const src = join(root, "src");
const layerOf = (path) =>
  layers.findIndex((names) => names.includes(relative(src, path).split(sep)[0].replace(/\.js$/, ".ts")));

const imports = readdirSync(src, { recursive: true })
  .filter((name) => name.endsWith(".ts"))
  .flatMap((name) =>
    [...readFileSync(join(src, name), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, target]) => ({
      file: join(src, name),
      target,
    })),
  );

test("imports point down the layers, never up", () => {
  expect(imports.filter(({ file }) => layerOf(file) < 0)).toEqual([]);
  expect(
    imports.filter(
      ({ file, target }) => target.startsWith(".") && layerOf(join(dirname(file), target)) > layerOf(file),
    ),
  ).toEqual([]);
});

test("the domain, integrity and projections do no I/O", () => {
  expect(
    imports.filter(({ file, target }) => layerOf(file) <= 2 && target.startsWith("node:") && target !== "node:crypto"),
  ).toEqual([]);
});

test("only open.ts chooses a store's adapters", () => {
  const isAdapter = (path) => /^stores.(sqlite|postgres|eventstore|local)./.test(relative(src, path));
  const choosers = imports.filter(
    ({ file, target }) => isAdapter(join(dirname(file), target)) && !/^(stores.|open.ts)/.test(relative(src, file)),
  );
  expect(choosers).toEqual([]);
});

test("no store's adapter imports from another's", () => {
  const adapterOf = (path) => /^stores.(sqlite|postgres|eventstore|local)./.exec(relative(src, path))?.[1];
  const crossing = imports.filter(({ file, target }) => {
    const [own, other] = [adapterOf(file), adapterOf(join(dirname(file), target))];
    return target.startsWith(".") && own && other && own !== other;
  });
  expect(crossing).toEqual([]);
});

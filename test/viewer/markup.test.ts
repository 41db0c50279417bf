import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitTags } from "../../web/list/query.js";
import { markup, textOf } from "../../web/text/markup.js";
import { preview } from "../../web/text/plain.js";
import { forecastFiles, readLines } from "../support/files.js";

const shown = (text) => textOf(markup(text) ?? text);

/** Words, digits and operators. A star, minus or `>` counts where it stands with an operand and not as a mark. */
const MEANING = /[\p{L}\p{N}+=<\\/^%_]|(?<=[\p{N})]) ?\*(?= ?[\p{N}(])|(?<=\p{L})\*(?=\p{L})|[->](?= ?\p{N})/gu;

function expectNothingLost(text, elements = markup(text)) {
  const output = textOf(elements ?? text);
  let place = 0;
  for (const piece of text.match(MEANING) ?? []) {
    place = output.indexOf(piece.trim(), place) + 1;
    if (place === 0) expect.fail(`${JSON.stringify(piece)} is lost from ${JSON.stringify(text)}: ${output}`);
  }
}

test.each([
  "0.85*0.56 + 0.05*0.70",
  "2**10 and 3**4",
  "(a+b)*c + d*(e+f)",
  "__init__.py and _private_ and __main__",
  "src/*/index.* or **/*.ts and **/lib/**",
  "*.py,*.js",
  "\\d+\\.\\d+ and C:\\\\share\\_x \\*",
  "about ~5 to ~7",
  "3. three\n7. seven\n10. ten",
  "10\n- 3\n+ 2\n* 4",
  "> 50% of them\n>= 3",
  "x\n=\ny",
  "| a | b |\n|---|---|\n| 1 | 2 | 3 |",
  "| a |\n|---|\n| x \\| y |",
  "[1]: first\n[1]: second",
  'a[i](x) and [b](https://b.example "title")',
  "one \\\ntwo",
])("%j reads as it was written", (text) => {
  expect(shown(text).replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
});

test("marks that can only be formatting are formatting", () => {
  const text =
    "# Plan\n\n**Bold:** *very* `a*b`, ~~gone~~ [site](https://a.example/p).\n\n* one\n\n> quoted\n\n这是**重点**。";
  expect(shown(text)).toBe("Plan\nBold: very a*b, gone site (https://a.example/p).\n• one\nquoted\n这是重点。\n");
  expect(preview("## Sum\n\n**It is** 2**10.", 40)).toBe("Sum It is 2**10.");
});

test("no word, digit or operator is lost from any recorded text, and nearly all are formatted", (context) => {
  const stringsIn = (value) => (typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(stringsIn));
  const texts = new Set(
    forecastFiles(context)
      .flatMap(readLines)
      .flatMap(({ data }) => stringsIn(data)),
  );
  let unformatted = 0;
  for (const text of texts) {
    const elements = markup(text);
    expectNothingLost(text, elements);
    if (!elements) unformatted++;
  }
  expect(texts.size).toBeGreaterThan(1000);
  expect(unformatted / texts.size).toBeLessThan(0.01);
});

test("nor from any mixture of marks and operands", async () => {
  const piece = fc.constantFrom(
    ..."a b 1 2 * ** _ __ ~ ` ``` \\ | - + = > < # . / ( ) [ ] 3. |-|".split(" "),
    " ",
    " ",
    "\n",
    "\n\n",
  );
  const texts = fc.array(piece, { maxLength: 24, size: "max" }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.property(texts, (text) => expectNothingLost(text)),
    { seed: 16, numRuns: 3000 },
  );
});

test.each([
  ["Cond A=with tools", ["Cond A=with tools"]],
  ["a=1 b=2,c=3", ["a=1", "b=2", "c=3"]],
  ["place=Paris, France, Cond A=x", ["place=Paris, France", "Cond A=x"]],
  ["a=1, b", ["a=1", "b"]],
])("the filter %j holds these tags", (text, tags) => expect(splitTags(text)).toEqual(tags));

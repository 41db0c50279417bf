import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LedgerError } from "../../src/domain/errors.js";
import { readTable } from "../../src/research/table-file.js";
import { saved } from "./support.js";

const read = async (content) =>
  (await readTable(saved(content), ["id", "text"])).rows.map(({ row, cells }) => [row, Object.fromEntries(cells)]);

test.each([
  ["commas", 'id,text\n1,"a, b"\n', 2],
  ["semicolons and a separator line", "sep=;\nid;text\n1;a, b", 3],
  ["tabs", "id\ttext\n1\ta, b\n", 2],
  ["a byte-order mark, CRLF and another case", '\uFEFF ID , Text \r\n1, "a, b" \r\n', 2],
  ["old Mac line ends", 'id,text\r1,"a, b"\r', 2],
  ["titles and empty rows", 'The "big, run\n\nid,text,\n,,\n  \n1,"a, b",\n', 6],
  ["an index column with no name", ',id,text\n0,1,"a, b"\n', 2],
  ["a header that comes again", 'id,text\n\uFEFFid,text\n1,"a, b"\n', 3],
  ["JSON Lines", '\uFEFF\r\n{"ID": 1, "text": " a, b", "none": null}\r\n', 2],
  ["a JSON array", '[\n {"id": "1", "text": "a, b"}\n]', 1],
])("reads %s", async (_, content, row) => {
  expect(await read(content)).toEqual([[row, { id: "1", text: "a, b" }]]);
});

test("numbers rows as a spreadsheet does, and keeps quotes in plain text", async () => {
  expect(await read('id\ttext\n1\t"a\r\nb"\n2\t"Yes" to a 5" pipe\n')).toEqual([
    [2, { id: "1", text: "a\nb" }],
    [3, { id: "2", text: '"Yes" to a 5" pipe' }],
  ]);
});

test.each([
  ["id,words\n1,a\n", /no column named "text". Its columns seem to be "id", "words"/],
  ['{"id": 1}\n', /no column named "text"/],
  ["", /It is empty/],
  ["id,text\n1,a\n2,0,5\n", /row 3 has 3 cells, but the header has 2/],
  ["id,text\n1,a\n2", /row 3 has 1 cell,/],
  ['id,text\n1,a\n2,"b\n3,c\n', /row 3 has a quote out of place/],
  ['id\ttext\n1\t"a\n2\tb "c" d\n', /row 2, column "text": a quote opens here/],
  ["id,text,Text\n1,a,b\n", /row 2, column "Text": two columns/],
  ['{"id": 1, "text": "a"}\n{"id": 2,', /row 2: This is not valid JSON/],
  ['{"id": 12345678901234567890, "text": "a"}', /row 1, column "id": this number has too many digits/],
  [`{"id": 1, "text": ${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /row 1, column "text": .* nested/],
  [Buffer.from("id,text\n1,caf\xe9\n", "latin1"), /not UTF-8/],
])("refuses case %#, and names the place", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("reads across the boundaries of its chunks", async () => {
  const rows = Array.from({ length: 9000 }, (_, id) => ({ id: String(id), text: "é🙂".repeat((id % 23) + 1) }));
  const csv = `title\r\nid,text\r\n${rows.map(({ id, text }) => `${id},${text}\r\n`).join("")}`;
  expect(await read(csv)).toEqual(rows.map((cells, place) => [place + 3, cells]));
  expect(await read(rows.map((row) => JSON.stringify(row)).join("\r\n"))).toEqual(rows.map((row, n) => [n + 1, row]));
});

test("any text is read or refused", async () => {
  const piece = fc.constantFrom(
    "id",
    "text",
    "id,text\n",
    ",",
    ";",
    "\t",
    '"',
    "\n",
    "\r",
    " ",
    "a",
    "{",
    "}",
    "[",
    "]",
    ":",
  );
  const property = fc.property(fc.array(piece, { maxLength: 30, size: "max" }), async (pieces) => {
    await read(pieces.join("")).catch((error) => expect(error).toBeInstanceOf(LedgerError));
  });
  await fc.assert(property, { seed: 6, numRuns: 400 });
});

import { MAX_COMMAND_BYTES } from "../../src/domain/vocabulary.js";

export interface Attached {
  readonly name: string;
  readonly text: string;
}

const utf8 = new TextDecoder("utf-8", { fatal: true });

async function read(file: File): Promise<Attached> {
  const bytes = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. If it is a folder, add the files in it.`);
  });
  if (bytes.byteLength === 0) throw new Error(`${file.name} is empty.`);
  try {
    const text = utf8.decode(bytes);
    if (!text.includes("\0")) return { name: file.name, text };
  } catch {}
  throw new Error(`${file.name} is not text in UTF-8. Members read only text: save it as UTF-8, or leave it out.`);
}

/** The files attached so far, with these added. If any is refused, none is added. */
export async function withFiles(attached: readonly Attached[], files: readonly File[]): Promise<Attached[]> {
  const bytes = new Blob([...attached.map(({ text }) => text), ...files]).size;
  if (bytes > MAX_COMMAND_BYTES)
    throw new Error(
      `The files come to ${Math.ceil(bytes / 1024)} KiB, and a question takes ${MAX_COMMAND_BYTES / 1024}.`,
    );
  const all = [...attached, ...(await Promise.all(files.map(read)))];
  const twice = all.find(({ name }, place) => all.findIndex((other) => other.name === name) < place);
  if (twice) throw new Error(`A file named ${twice.name} is attached already. Remove it, or rename one of them.`);
  return all;
}

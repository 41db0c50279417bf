import { createRequire } from "node:module";
import { promisify } from "node:util";
import { zstdDecompress } from "node:zlib";
import { kafkajs } from "./connection.js";

const require = createRequire(import.meta.url);

/** kafkajs reads only gzip, and stops for good at a batch in any other codec. A library loads when it is first needed. */
export function registerCodecs(): void {
  const { CompressionCodecs: codecs, CompressionTypes: types } = kafkajs;
  codecs[types.Snappy] = () => require("kafkajs-snappy")();
  codecs[types.LZ4] = () => ({ decompress: async (bytes: Buffer) => Buffer.from(require("lz4js").decompress(bytes)) });
  codecs[types.ZSTD] = () => ({ decompress: promisify(zstdDecompress) });
}

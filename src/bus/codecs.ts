import { createRequire } from "node:module";
import { kafkajs } from "./connection.js";

const require = createRequire(import.meta.url);

const reader = (library: string) => () => ({
  async decompress(bytes: Buffer): Promise<Buffer> {
    const plain: Uint8Array = require(library).decompress(bytes);
    return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
  },
});

/** kafkajs reads only gzip, and stops for good at a batch in any other codec. Each loads when it is first met. */
export function registerCodecs(): void {
  const { CompressionCodecs, CompressionTypes } = kafkajs;
  CompressionCodecs[CompressionTypes.Snappy] = () => require("kafkajs-snappy")();
  CompressionCodecs[CompressionTypes.LZ4] = reader("lz4js");
  CompressionCodecs[CompressionTypes.ZSTD] = reader("fzstd");
}

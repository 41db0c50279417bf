import type { Usage } from "./call.js";
import type { ApiDefinition } from "./config.js";
import { isLoopback } from "./providers/http.js";

/** What a call costs in US dollars. Unknown where its counts are. */
export type Price = (usage: Usage | undefined) => number | undefined;

export interface Listing {
  /** Absent where the model's price is unknown. */
  readonly price?: Price | undefined;
  readonly contextTokens?: number | undefined;
}

type Counts = Record<"input" | "output" | "cacheRead" | "cacheWrite", number>;

/** Thinking is paid for as output. */
const byCounts =
  (cost: (counts: Counts) => number | undefined): Price =>
  ({ input, output, thinking = 0, cacheRead = 0, cacheWrite = 0 } = {}) =>
    input === undefined || output === undefined
      ? undefined
      : cost({ input: Math.max(input, cacheRead + cacheWrite), output: output + thinking, cacheRead, cacheWrite });

const configuredPrice = (rates: NonNullable<ApiDefinition["price"]>): Price =>
  byCounts(
    ({ input, output, cacheRead, cacheWrite }) =>
      ((input - cacheRead - cacheWrite) * rates.input +
        cacheRead * (rates.cacheRead ?? rates.input) +
        cacheWrite * (rates.cacheWrite ?? rates.input) +
        output * rates.output) /
      1e6,
  );

/** From the table that ships with genai-prices. A compatible server is known by its address, never by a model's name. */
async function published({ provider, model }: ApiDefinition, base: URL): Promise<Listing> {
  if (provider === "ollama")
    return /[:-]cloud$/.test(model) || /\bollama\.com$/.test(base.hostname) ? {} : { price: () => 0 };
  if (provider === "openai-compatible" && isLoopback(base)) return {};
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const known = findProvider(
    provider === "openai-compatible" ? { providerApiUrl: base.href } : { providerId: provider },
  );
  const listed = known && calcPrice({}, model, { provider: known });
  if (!listed) return {};
  const price = byCounts(({ input, output, cacheRead, cacheWrite }) => {
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
    };
    return calcPrice(usage, model, { provider: known })?.total_price;
  });
  return { price, contextTokens: listed.model.context_window };
}

/** A model's price and context size. The configuration overrides what is published. */
export async function listingOf(definition: ApiDefinition, base: URL): Promise<Listing> {
  const { price, contextTokens } = await published(definition, base);
  return {
    price: definition.price ? configuredPrice(definition.price) : price,
    contextTokens: definition.contextTokens ?? contextTokens,
  };
}

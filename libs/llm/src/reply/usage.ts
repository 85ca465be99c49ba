import { NO_TOKENS, type TokenUsage } from '#libs/contracts';
import { ExactNumber, type JsonObject } from '#libs/json';
import { objectIn, objectsIn } from '../loose.js';

/** Beyond any real count, and small enough that sums stay exact. */
const COUNT_MAX = 2 ** 40;

export function countIn(value: unknown): number {
  const count = value instanceof ExactNumber ? Number(value.text) : value;
  return typeof count === 'number' && count > 0 ? Math.min(Math.ceil(count), COUNT_MAX) : 0;
}

/** Chat, responses and embeddings. Their input count includes the cache, which is taken out here. */
export function openAiTokens(usage: JsonObject): TokenUsage {
  const whole = countIn(usage.prompt_tokens ?? usage.input_tokens ?? usage.total_tokens);
  const details = objectIn(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const cacheRead = countIn(details.cached_tokens);
  const written = countIn(details.cache_write_tokens);
  const tiers = objectIn(details.cache_write_tokens_details ?? usage.cache_write_tokens_details);
  const cacheWriteLong = Math.min(written, countIn(tiers.ttl_12h_tokens));
  return {
    input: Math.max(0, whole - cacheRead - written),
    cacheRead,
    cacheWrite: written - cacheWriteLong,
    cacheWriteLong,
    // Some compatible servers count reasoning in the total alone.
    output: Math.max(
      countIn(usage.completion_tokens ?? usage.output_tokens),
      countIn(usage.total_tokens) - whole,
    ),
  };
}

/** The top-level counts leave out compaction, so `iterations` is summed where it is given. */
export function anthropicTokens(usage: JsonObject): TokenUsage {
  const iterations = objectsIn(usage.iterations);
  const tokens = { ...NO_TOKENS };
  for (const pass of iterations.length > 0 ? iterations : [usage]) {
    const written = countIn(pass.cache_creation_input_tokens);
    const long = Math.min(written, countIn(objectIn(pass.cache_creation).ephemeral_1h_input_tokens));
    tokens.input += countIn(pass.input_tokens);
    tokens.cacheRead += countIn(pass.cache_read_input_tokens);
    tokens.cacheWrite += written - long;
    tokens.cacheWriteLong += long;
    tokens.output += countIn(pass.output_tokens);
  }
  return tokens;
}

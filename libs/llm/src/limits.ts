const MIB = 1024 * 1024;

/** The same as Anthropic's limit, since a conversation carries its screenshots. */
export const MODEL_REQUEST_BYTES_MAX = 32 * MIB;
/** Above the 300,000 tokens that an embeddings request may give as numbers. */
export const JSON_VALUES_MAX = 500_000;
export const MODEL_NAME_LENGTH_MAX = 256;
export const OUTPUT_TOKENS_MAX = 2 ** 31 - 1;
export const CHOICES_MAX = 128;

/** One event of a stream, or one reply that must be translated whole. An event can hold an image. */
export const HELD_BYTES_MAX = 16 * MIB;
export const USAGE_BYTES_MAX = MIB;
export const TOOL_CALLS_MAX = 1024;

const MIB = 1024 * 1024;

export const REQUEST_BYTES_MAX = 8 * MIB;
export const RESPONSE_BYTES_MAX = 8 * MIB;
export const JSON_DEPTH_MAX = 64;
export const TOOL_ID_LENGTH_MAX = 256;
export const IDEMPOTENCY_KEY_LENGTH_MAX = 255;
export const IDEMPOTENCY_WINDOW_MS = 24 * 60 * 60 * 1000;

import type { Dialect, ModelEndpoint } from '#libs/contracts';

/** Where callers post. */
export const ENDPOINT_PATHS: Record<ModelEndpoint, string> = {
  chat: '/v1/chat/completions',
  responses: '/v1/responses',
  embeddings: '/v1/embeddings',
  messages: '/v1/messages',
  count_tokens: '/v1/messages/count_tokens',
};

export function dialectOf(endpoint: ModelEndpoint): Dialect {
  return endpoint === 'messages' || endpoint === 'count_tokens' ? 'anthropic' : 'openai';
}

/** What follows the base URL. OpenAI's SDK takes a base that ends in `/v1`, and Anthropic's does not. */
export function providerPathOf(endpoint: ModelEndpoint): string {
  const path = ENDPOINT_PATHS[endpoint];
  return dialectOf(endpoint) === 'openai' ? path.slice('/v1'.length) : path;
}

/** What the mock model says. Each piece of `text` is one delta of a stream. */
export interface Said {
  text: string[];
  /** `arguments` is JSON text. */
  toolCalls: { id: string; name: string; arguments: string }[];
  /** `input` leaves out the cache, as Anthropic counts it. */
  usage: { input: number; output: number; cacheRead?: number; cacheWrite?: number };
  /** In the provider's own words. By default, whatever fits. */
  stop?: string;
}

/** The fields of a request that the mock reads. */
export interface Asked {
  model?: string;
  stream?: boolean;
  stream_options?: { include_usage?: boolean };
  input?: unknown;
  encoding_format?: string;
}

/** A JSON body, or the frames of a stream. */
export type Rendered = object | string[];

const CREATED = 1_700_000_000;

const data = (value: object) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type: string, more: object = {}) => `event: ${type}\n${data({ type, ...more })}`;
const halves = (text: string) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];

function openAiUsage(
  { input, output, cacheRead = 0, cacheWrite = 0 }: Said['usage'],
  names: [string, string],
) {
  const whole = input + cacheRead + cacheWrite;
  return {
    [`${names[0]}_tokens`]: whole,
    [`${names[1]}_tokens`]: output,
    total_tokens: whole + output,
    [`${names[0]}_tokens_details`]: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
  };
}

export function chat(asked: Asked, said: Said): Rendered {
  const head = { id: 'chatcmpl-mock', created: CREATED, model: asked.model };
  const usage = openAiUsage(said.usage, ['prompt', 'completion']);
  const stop = said.stop ?? (said.toolCalls.length > 0 ? 'tool_calls' : 'stop');
  const calls = said.toolCalls.map(({ id, ...call }) => ({ id, type: 'function', function: call }));
  if (!asked.stream) {
    const content = said.text.join('') || null;
    const message = {
      role: 'assistant',
      content,
      refusal: null,
      ...(calls.length > 0 && { tool_calls: calls }),
    };
    return {
      ...head,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason: stop }],
      usage,
    };
  }
  const withUsage = asked.stream_options?.include_usage === true;
  const chunk = { ...head, object: 'chat.completion.chunk', ...(withUsage && { usage: null }) };
  const delta = (value: object, reason: string | null = null) =>
    data({ ...chunk, choices: [{ index: 0, delta: value, finish_reason: reason }] });
  return [
    delta({ role: 'assistant', content: '' }),
    ...said.text.map((content) => delta({ content })),
    ...calls.flatMap((call, index) => [
      delta({ tool_calls: [{ index, ...call, function: { name: call.function.name, arguments: '' } }] }),
      ...halves(call.function.arguments).map((part) =>
        delta({ tool_calls: [{ index, function: { arguments: part } }] }),
      ),
    ]),
    delta({}, stop),
    ...(withUsage ? [data({ ...chunk, choices: [], usage })] : []),
    'data: [DONE]\n\n',
  ];
}

export function responses(asked: Asked, said: Said): Rendered {
  const part = { type: 'output_text', text: said.text.join(''), annotations: [] };
  const message = {
    id: 'msg_mock',
    type: 'message',
    role: 'assistant',
    status: 'completed',
    content: [part],
  };
  const calls = said.toolCalls.map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call }));
  const head = { id: 'resp_mock', object: 'response', created_at: CREATED, model: asked.model };
  const usage = openAiUsage(said.usage, ['input', 'output']);
  const response = { ...head, status: 'completed', output: [message, ...calls], usage };
  if (!asked.stream) return response;
  const place = { item_id: message.id, output_index: 0, content_index: 0 };
  return [
    event('response.created', { response: { ...head, status: 'in_progress', output: [], usage: null } }),
    event('response.output_item.added', { output_index: 0, item: { ...message, content: [] } }),
    event('response.content_part.added', { ...place, part: { ...part, text: '' } }),
    ...said.text.map((delta) => event('response.output_text.delta', { ...place, delta })),
    event('response.completed', { response }),
  ];
}

/** The vector of the input at `index` is `[index, 0.5, -0.25]`. */
export function embeddings(asked: Asked, said: Said): Rendered {
  const inputs = Array.isArray(asked.input) && typeof asked.input[0] !== 'number' ? asked.input.length : 1;
  const vectors = Array.from({ length: inputs }, (_, index) => {
    const vector = [index, 0.5, -0.25];
    const packed = Buffer.from(new Float32Array(vector).buffer).toString('base64');
    return { object: 'embedding', index, embedding: asked.encoding_format === 'base64' ? packed : vector };
  });
  const usage = { prompt_tokens: said.usage.input, total_tokens: said.usage.input };
  return { object: 'list', data: vectors, model: asked.model, usage };
}

export function messages(asked: Asked, said: Said): Rendered {
  const { input, output, cacheRead = 0, cacheWrite = 0 } = said.usage;
  const usage = {
    input_tokens: input,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
    output_tokens: output,
  };
  const head = {
    id: 'msg_mock',
    type: 'message',
    role: 'assistant',
    model: asked.model,
    stop_sequence: null,
  };
  const stop = { stop_reason: said.stop ?? (said.toolCalls.length > 0 ? 'tool_use' : 'end_turn') };
  const blocks = [
    ...(said.text.length > 0 ? [said.text] : []).map((pieces) => ({
      whole: { type: 'text', text: pieces.join('') },
      start: { type: 'text', text: '' },
      deltas: pieces.map((text): object => ({ type: 'text_delta', text })),
    })),
    ...said.toolCalls.map(({ id, name, arguments: json }) => ({
      whole: { type: 'tool_use', id, name, input: JSON.parse(json || '{}') as unknown },
      start: { type: 'tool_use', id, name, input: {} },
      deltas: halves(json).map((part): object => ({ type: 'input_json_delta', partial_json: part })),
    })),
  ];
  if (!asked.stream) return { ...head, content: blocks.map(({ whole }) => whole), ...stop, usage };
  const message = { ...head, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  return [
    event('message_start', { message }),
    event('ping'),
    ...blocks.flatMap(({ start, deltas }, index) => [
      event('content_block_start', { index, content_block: start }),
      ...deltas.map((delta) => event('content_block_delta', { index, delta })),
      event('content_block_stop', { index }),
    ]),
    event('message_delta', { delta: { ...stop, stop_sequence: null }, usage }),
    event('message_stop'),
  ];
}

export function countTokens(_asked: Asked, said: Said): Rendered {
  return { input_tokens: said.usage.input };
}

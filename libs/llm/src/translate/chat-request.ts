import { RawJson } from '#libs/json';
import { invalid, unsupported } from '../errors.js';
import { parsedObject } from '../loose.js';
import type { Fields } from '../request/fields.js';
import { EFFORTS, noEquivalent, oneOf, only, unlessEmpty } from './faithful.js';

interface Turn {
  role: 'user' | 'assistant';
  content: object[];
}

const KNOWN = [
  ...['model', 'messages', 'max_tokens', 'max_completion_tokens', 'stream', 'stream_options', 'stop'],
  ...['temperature', 'top_p', 'tools', 'tool_choice', 'parallel_tool_calls', 'response_format'],
  ...['reasoning_effort', 'user', 'safety_identifier', 'prompt_cache_key'],
];
const IDLE = {
  n: ['1'],
  frequency_penalty: ['0', '0.0'],
  presence_penalty: ['0', '0.0'],
  logprobs: ['false'],
  logit_bias: ['{}'],
  store: ['false'],
  metadata: ['{}'],
  modalities: ['["text"]'],
  service_tier: ['"auto"', '"default"'],
};
const TOOL_CHOICES = new Map([
  ['auto', 'auto'],
  ['none', 'none'],
  ['required', 'any'],
]);
const IMAGE_TYPES = ['image/jpeg', 'image/png', 'image/gif', 'image/webp'];

/** A chat completion request as an Anthropic message request. */
export function messagesRequestOf(body: Fields, model: string, cap: number | undefined): object {
  only(body, KNOWN, IDLE);
  if (cap === undefined) throw invalid('max_completion_tokens', "is required by this model's provider");
  if ((body.number('temperature') ?? 0) > 1)
    throw unsupported('temperature', "the model's provider takes at most 1");
  const tools = body.children('tools').map(toolOf);
  const stop = body.get('stop');
  return {
    model,
    max_tokens: cap,
    ...conversationOf(body.children('messages')),
    stream: body.flag('stream'),
    temperature: body.get('temperature'),
    top_p: body.get('top_p'),
    stop_sequences: typeof stop === 'string' ? [stop] : stop,
    tools: tools.length > 0 ? tools : undefined,
    tool_choice: toolChoiceOf(body, tools.length > 0),
    output_config: unlessEmpty({
      effort: oneOf(body, 'reasoning_effort', ...EFFORTS),
      format: formatOf(body.child('response_format')),
    }),
    metadata: unlessEmpty({ user_id: body.text('safety_identifier') ?? body.text('user') }),
  };
}

function conversationOf(messages: Fields[]): { system: string | undefined; messages: Turn[] } {
  const system: string[] = [];
  const turns: Turn[] = [];
  const add = (role: Turn['role'], content: object[]) => {
    const last = turns.at(-1);
    // The results of parallel calls must share the turn that follows the calls.
    if (last?.role === role) for (const block of content) last.content.push(block);
    else if (content.length > 0) turns.push({ role, content });
  };
  for (const message of messages) {
    const role = message.requiredText('role');
    if (role === 'assistant') add('assistant', assistantBlocksOf(message));
    else if (role === 'tool') add('user', [toolResultOf(message)]);
    else {
      oneOf(message, 'role', 'user', 'system', 'developer');
      only(message, ['role', 'content']);
      if (role === 'user') add('user', blocksOf(message, userBlockOf));
      else for (const { text } of blocksOf(message, textBlockOf)) system.push(text);
    }
  }
  return { system: system.join('\n\n') || undefined, messages: turns };
}

function blocksOf<T extends object>(message: Fields, blockOf: (part: Fields) => T) {
  const content = message.get('content');
  const blocks =
    typeof content === 'string' ? [textBlock(content)] : message.children('content').map(blockOf);
  // Anthropic refuses an empty text block, which OpenAI clients put beside tool calls.
  return blocks.filter((block) => !('text' in block) || block.text !== '');
}

function textBlock(text: string) {
  return { type: 'text', text };
}

function textBlockOf(part: Fields) {
  const type = oneOf(part, 'type', 'text', 'refusal') ?? 'text';
  only(part, ['type', type]);
  return textBlock(part.requiredText(type));
}

function userBlockOf(part: Fields): object {
  const type = part.text('type');
  if (type !== 'image_url' && type !== 'file') return textBlockOf(part);
  only(part, ['type', type]);
  const media = part.requiredChild(type);
  if (type === 'file') {
    only(media, ['file_data', 'filename']);
    const source = inlineSourceOf(media, 'file_data', ['application/pdf']);
    return { type: 'document', source, title: media.text('filename') };
  }
  only(media, ['url', 'detail']);
  const url = media.requiredText('url');
  const source = /^https?:/i.test(url) ? { type: 'url', url } : inlineSourceOf(media, 'url', IMAGE_TYPES);
  return { type: 'image', source };
}

function inlineSourceOf(media: Fields, name: string, types: string[]): object {
  const url = media.requiredText(name);
  const [prefix = '', given = ''] = /^data:([^;,]*)(?:;[^,]*)?;base64,/i.exec(url.slice(0, 256)) ?? [];
  const type = given.toLowerCase().replace('image/jpg', 'image/jpeg');
  if (!types.includes(type)) {
    throw unsupported(
      media.pathOf(name),
      `the model's provider takes base64 data URLs of ${types.join(', ')}`,
    );
  }
  return { type: 'base64', media_type: type, data: url.slice(prefix.length) };
}

// `parsed`, `parsed_arguments` and `index` are left by the SDK's helpers in a reply that is sent back.
function assistantBlocksOf(message: Fields): object[] {
  only(message, ['role', 'content', 'refusal', 'tool_calls', 'parsed'], { annotations: ['[]'] });
  const refusal = message.text('refusal');
  const calls = message.children('tool_calls').map((call) => {
    oneOf(call, 'type', 'function');
    only(call, ['id', 'type', 'function', 'index']);
    const called = call.requiredChild('function');
    only(called, ['name', 'arguments', 'parsed_arguments']);
    const json = called.text('arguments')?.trim() || '{}';
    if (!parsedObject(json))
      throw unsupported(called.pathOf('arguments'), "the model's provider takes only a JSON object");
    const id = toolIdOf(call.requiredText('id'));
    return { type: 'tool_use', id, name: called.requiredText('name'), input: new RawJson(json) };
  });
  return [...blocksOf(message, textBlockOf), ...(refusal ? [textBlock(refusal)] : []), ...calls];
}

function toolResultOf(message: Fields): object {
  only(message, ['role', 'content', 'tool_call_id', 'name']);
  const content = message.get('content');
  return {
    type: 'tool_result',
    tool_use_id: toolIdOf(message.requiredText('tool_call_id')),
    content: typeof content === 'string' ? content : blocksOf(message, userBlockOf),
  };
}

/** Anthropic refuses ids such as `functions.lookup:0`, which an earlier turn's provider may have made. */
function toolIdOf(id: string): string {
  return id.replace(/[^\w-]/g, (char) => `_${char.charCodeAt(0).toString(16)}_`);
}

function toolOf(tool: Fields): object {
  oneOf(tool, 'type', 'function');
  only(tool, ['type', 'function']);
  const defined = tool.requiredChild('function');
  only(defined, ['name', 'description', 'parameters', 'strict']);
  return {
    name: defined.requiredText('name'),
    description: defined.text('description'),
    input_schema: { type: 'object', ...defined.child('parameters')?.object },
    strict: defined.flag('strict') || undefined,
  };
}

function toolChoiceOf(body: Fields, hasTools: boolean): object | undefined {
  const given = body.get('tool_choice');
  const serial = body.flag('parallel_tool_calls') === false ? { disable_parallel_tool_use: true } : undefined;
  if (given === undefined) return hasTools && serial ? { type: 'auto', ...serial } : undefined;
  if (typeof given !== 'string') {
    const named = body.requiredChild('tool_choice');
    oneOf(named, 'type', 'function');
    return { type: 'tool', name: named.requiredChild('function').requiredText('name'), ...serial };
  }
  const type = TOOL_CHOICES.get(given);
  if (!type) throw noEquivalent('tool_choice', given);
  if (!hasTools && type !== 'any') return undefined;
  return type === 'none' ? { type } : { type, ...serial };
}

function formatOf(format: Fields | undefined): object | undefined {
  if (!format || oneOf(format, 'type', 'text', 'json_schema') === 'text') return undefined;
  const named = format.requiredChild('json_schema');
  only(named, ['name', 'description', 'schema', 'strict']);
  const schema = { description: named.text('description'), ...named.requiredChild('schema').object };
  return { type: 'json_schema', schema };
}

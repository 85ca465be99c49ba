import { createHash } from 'node:crypto';
import { stringifyJson } from '#libs/json';
import { unsupported } from '../errors.js';
import { Fields } from '../request/fields.js';
import { EFFORTS, noEquivalent, oneOf, only } from './faithful.js';

type Part =
  { type: 'text'; text: string } | { type: 'image_url'; image_url: object } | { type: 'file'; file: object };

const KNOWN = [
  ...['model', 'messages', 'system', 'max_tokens', 'stream', 'stop_sequences', 'temperature', 'top_p'],
  ...['tools', 'tool_choice', 'output_config', 'metadata', 'thinking', 'context_management', 'cache_control'],
];
const IDLE = {
  service_tier: ['"auto"', '"standard_only"'],
  speed: ['"standard"'],
  inference_geo: ['"global"'],
  mcp_servers: ['[]'],
};
const USER_LENGTH_MAX = 64;

/** An Anthropic message request as a chat completion request, less its cap. */
export function chatRequestOf(body: Fields, model: string): object {
  only(body, KNOWN, IDLE);
  checkThinking(body);
  const config = body.child('output_config');
  if (config) only(config, ['effort', 'format']);
  const tools = body.children('tools').map(toolOf);
  const stream = body.flag('stream');
  const stop = body.get('stop_sequences');
  return {
    model,
    messages: conversationOf(body),
    stream,
    stream_options: stream ? { include_usage: true } : undefined,
    temperature: body.get('temperature'),
    top_p: body.get('top_p'),
    stop: Array.isArray(stop) && stop.length === 0 ? undefined : stop,
    tools: tools.length > 0 ? tools : undefined,
    ...toolChoiceOf(body.child('tool_choice'), tools.length > 0),
    reasoning_effort: config && oneOf(config, 'effort', ...EFFORTS),
    response_format: formatOf(config?.child('format')),
    user: userOf(body.child('metadata')),
  };
}

/** A chat model decides for itself whether to reason, and returns no thinking that could be cleared. */
function checkThinking(body: Fields): void {
  const thinking = body.child('thinking');
  if (thinking) oneOf(thinking, 'type', 'adaptive', 'disabled');
  for (const edit of body.child('context_management')?.children('edits') ?? []) {
    const type = edit.requiredText('type');
    if (!type.startsWith('clear_thinking_')) throw noEquivalent(edit.pathOf('type'), type);
  }
}

function conversationOf(body: Fields): object[] {
  const turns = body.children('messages');
  const last = turns.at(-1);
  if (last?.text('role') === 'assistant') {
    throw unsupported(last.path, "the model's provider cannot continue an assistant message");
  }
  const messages = turns.flatMap((turn) => {
    only(turn, ['role', 'content']);
    oneOf(turn, 'role', 'user', 'assistant', 'system');
    const role = turn.requiredText('role');
    const blocks = blocksOf(turn, 'content');
    if (role === 'user') return userMessagesOf(blocks);
    return role === 'assistant' ? assistantMessagesOf(blocks) : systemMessagesOf(blocks);
  });
  return [...systemMessagesOf(blocksOf(body, 'system')), ...messages];
}

function blocksOf(holder: Fields, name: string): Fields[] {
  const text = holder.get(name);
  return typeof text === 'string' ? [new Fields({ type: 'text', text })] : holder.children(name);
}

function systemMessagesOf(blocks: Fields[]): object[] {
  const content = blocks.map(textOf).join('\n\n');
  return content ? [{ role: 'system', content }] : [];
}

function userMessagesOf(blocks: Fields[]): object[] {
  const messages: object[] = [];
  const parts: Part[] = [];
  for (const block of blocks) {
    if (block.text('type') !== 'tool_result') {
      parts.push(partOf(block));
      continue;
    }
    only(block, ['type', 'tool_use_id', 'content', 'is_error', 'cache_control'], { status: ['"completed"'] });
    const texts: string[] = [];
    // A tool message holds text alone, so a result's images open the user message that follows.
    for (const part of blocksOf(block, 'content').map(partOf)) {
      if (part.type === 'text') texts.push(part.text);
      else parts.push(part);
    }
    const content = (block.flag('is_error') ? 'Error: ' : '') + texts.join('\n');
    messages.push({ role: 'tool', tool_call_id: block.requiredText('tool_use_id'), content });
  }
  const [first] = parts;
  if (!first) return messages;
  return [
    ...messages,
    { role: 'user', content: parts.length === 1 && first.type === 'text' ? first.text : parts },
  ];
}

function assistantMessagesOf(blocks: Fields[]): object[] {
  let text = '';
  const calls: object[] = [];
  for (const block of blocks) {
    const type = block.text('type');
    if (type === 'tool_use') calls.push(toolCallOf(block));
    // Thinking means something only to the model that signed it.
    else if (type !== 'thinking' && type !== 'redacted_thinking') text += textOf(block);
  }
  if (calls.length > 0) return [{ role: 'assistant', content: text || null, tool_calls: calls }];
  return text ? [{ role: 'assistant', content: text }] : [];
}

function toolCallOf(block: Fields): object {
  only(block, ['type', 'id', 'name', 'input', 'cache_control'], { caller: ['{"type":"direct"}'] });
  const called = { name: block.requiredText('name'), arguments: stringifyJson(block.get('input') ?? {}) };
  return { id: block.requiredText('id'), type: 'function', function: called };
}

function textOf(block: Fields): string {
  oneOf(block, 'type', 'text');
  only(block, ['type', 'text', 'cache_control', 'parsed_output'], { citations: ['[]'] });
  return block.requiredText('text');
}

function partOf(block: Fields): Part {
  const type = block.text('type');
  if (type !== 'image' && type !== 'document') return { type: 'text', text: textOf(block) };
  only(block, ['type', 'source', 'title', 'cache_control'], { citations: ['{"enabled":false}'] });
  const source = block.requiredChild('source');
  const linked = oneOf(source, 'type', 'base64', type === 'image' ? 'url' : 'base64') === 'url';
  const url = linked
    ? source.requiredText('url')
    : `data:${source.requiredText('media_type')};base64,${source.requiredText('data')}`;
  if (type === 'image') return { type: 'image_url', image_url: { url } };
  return { type: 'file', file: { filename: block.text('title') ?? 'document.pdf', file_data: url } };
}

function toolOf(tool: Fields): object {
  oneOf(tool, 'type', 'custom');
  const known = [
    'type',
    'name',
    'description',
    'input_schema',
    'strict',
    'cache_control',
    'eager_input_streaming',
  ];
  only(tool, known, { defer_loading: ['false'], allowed_callers: ['["direct"]'] });
  const defined = {
    name: tool.requiredText('name'),
    description: tool.text('description'),
    parameters: tool.get('input_schema'),
    strict: tool.flag('strict'),
  };
  return { type: 'function', function: defined };
}

function toolChoiceOf(choice: Fields | undefined, hasTools: boolean): object {
  if (!choice) return {};
  only(choice, ['type', 'name', 'disable_parallel_tool_use']);
  const type = oneOf(choice, 'type', 'auto', 'none', 'any', 'tool');
  if (!hasTools && (type === 'auto' || type === 'none')) return {};
  const named = type === 'tool' && { type: 'function', function: { name: choice.requiredText('name') } };
  return {
    tool_choice: named || (type === 'any' ? 'required' : type),
    parallel_tool_calls: choice.flag('disable_parallel_tool_use') ? false : undefined,
  };
}

function formatOf(format: Fields | undefined): object | undefined {
  if (!format) return undefined;
  oneOf(format, 'type', 'json_schema');
  only(format, ['type', 'schema']);
  return { type: 'json_schema', json_schema: { name: 'output', schema: format.get('schema'), strict: true } };
}

/** Claude Code's id is longer than OpenAI allows. A digest still tells one user from another. */
function userOf(metadata: Fields | undefined): string | undefined {
  if (metadata) only(metadata, ['user_id']);
  const id = metadata?.text('user_id');
  return id && id.length > USER_LENGTH_MAX ? createHash('sha256').update(id).digest('hex') : id;
}

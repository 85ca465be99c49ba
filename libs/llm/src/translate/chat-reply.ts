import { totalTokensOf } from '#libs/contracts';
import { type Json, type JsonObject, stringifyJson } from '#libs/json';
import { quotable, unsupported } from '../errors.js';
import { TOOL_CALLS_MAX } from '../limits.js';
import { isGiven, objectIn, objectsIn, textIn } from '../loose.js';
import type { Meter } from '../reply/meter.js';
import { countIn } from '../reply/usage.js';
import { exactObject, malformed } from './provider-reply.js';
import { TranslatedStream } from './translated-stream.js';

const FINISH_REASONS = new Map([
  ['end_turn', 'stop'],
  ['stop_sequence', 'stop'],
  ['max_tokens', 'length'],
  ['model_context_window_exceeded', 'length'],
  ['tool_use', 'tool_calls'],
  ['refusal', 'content_filter'],
]);

/** An Anthropic message as a chat completion. */
export function chatReplyOf(json: string, meter: Meter): string {
  const reply = exactObject(json);
  if (!Array.isArray(reply.content)) throw malformed('it has no `content`');
  const blocks = objectsIn(reply.content);
  const text = blocks.map((block) => (block.type === 'text' ? textIn(block.text) : '')).join('');
  const calls = blocks
    .filter((block) => block.type === 'tool_use')
    .map((block) => toolCallOf(block, stringifyJson(block.input ?? {})));
  const message = {
    role: 'assistant',
    content: calls.length > 0 ? text || null : text,
    refusal: null,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
  const choice = { index: 0, message, logprobs: null, finish_reason: finishReasonOf(reply.stop_reason) };
  return JSON.stringify({ ...headOf(reply, 'chat.completion'), choices: [choice], usage: usageOf(meter) });
}

/** An Anthropic stream as chat completion chunks. */
export class ChatStream extends TranslatedStream {
  protected readonly keepAlive = ': ping\n\n';
  private head: object | undefined;
  /** By block index. Chat numbers the calls alone, from 0. */
  private readonly calls = new Map<number, { index: number; hasArguments: boolean }>();
  private finishReason = 'stop';

  constructor(
    private readonly meter: Meter,
    private readonly wantsUsage: boolean,
  ) {
    super('openai');
  }

  protected event(event: JsonObject, json: string): string {
    const index = countIn(event.index);
    switch (event.type) {
      case 'message_start':
        this.head = headOf(objectIn(event.message), 'chat.completion.chunk');
        return this.chunk({ role: 'assistant', content: '' });
      case 'content_block_start':
        return this.startBlock(index, objectIn(exactObject(json).content_block));
      case 'content_block_delta':
        return this.continueBlock(index, objectIn(event.delta));
      case 'content_block_stop':
        // A call with no input gets no delta, and a chat client would fail to parse "".
        return this.calls.get(index)?.hasArguments === false ? this.addArguments(index, '{}') : '';
      case 'message_delta': {
        const reason = objectIn(event.delta).stop_reason;
        if (isGiven(reason)) this.finishReason = finishReasonOf(reason);
        return '';
      }
      case 'message_stop':
        return this.end();
      default:
        return this.keepAlive;
    }
  }

  protected closing(): string {
    const usage = this.wantsUsage ? this.data([], usageOf(this.meter)) : '';
    return `${this.chunk({}, this.finishReason)}${usage}data: [DONE]\n\n`;
  }

  private startBlock(index: number, block: JsonObject): string {
    if (block.type === 'text' && block.text) return this.chunk({ content: textIn(block.text) });
    if (block.type !== 'tool_use') return '';
    if (this.calls.size >= TOOL_CALLS_MAX) throw malformed(`it has over ${TOOL_CALLS_MAX} tool calls`);
    const input = stringifyJson(objectIn(block.input));
    const call = { index: this.calls.size, hasArguments: input !== '{}' };
    this.calls.set(index, call);
    return this.chunk({
      tool_calls: [{ index: call.index, ...toolCallOf(block, call.hasArguments ? input : '') }],
    });
  }

  private continueBlock(index: number, delta: JsonObject): string {
    if (delta.type === 'text_delta') return this.chunk({ content: textIn(delta.text) });
    if (delta.type === 'input_json_delta') return this.addArguments(index, textIn(delta.partial_json));
    return this.keepAlive;
  }

  private addArguments(index: number, json: string): string {
    const call = this.calls.get(index);
    if (!call || !json) return '';
    call.hasArguments = true;
    return this.chunk({ tool_calls: [{ index: call.index, function: { arguments: json } }] });
  }

  private chunk(delta: object, reason: string | null = null): string {
    return this.data([{ index: 0, delta, logprobs: null, finish_reason: reason }], null);
  }

  private data(choices: object[], usage: object | null): string {
    if (!this.head) throw malformed('it has no `message_start`');
    return `data: ${JSON.stringify({ ...this.head, choices, usage: this.wantsUsage ? usage : undefined })}\n\n`;
  }
}

function headOf({ id, model }: JsonObject, object: string): object {
  return { id: textIn(id), object, created: Math.floor(Date.now() / 1000), model: textIn(model) };
}

function toolCallOf({ id, name }: JsonObject, json: string): object {
  return { id: textIn(id), type: 'function', function: { name: textIn(name), arguments: json } };
}

/** Any other reason means that the turn is unfinished or must be discarded, which chat cannot say. */
function finishReasonOf(reason: Json | undefined): string {
  const given = textIn(reason) || 'end_turn';
  const finish = FINISH_REASONS.get(given);
  if (finish) return finish;
  throw unsupported(
    'stop_reason',
    `the provider stopped with \`${quotable(given)}\`, which chat cannot express`,
  );
}

function usageOf(meter: Meter): object {
  const { tokens } = meter.read();
  const total = totalTokensOf(tokens);
  return {
    prompt_tokens: total - tokens.output,
    completion_tokens: tokens.output,
    total_tokens: total,
    prompt_tokens_details: {
      cached_tokens: tokens.cacheRead,
      cache_write_tokens: tokens.cacheWrite + tokens.cacheWriteLong,
    },
    completion_tokens_details: {
      reasoning_tokens: countIn(objectIn(meter.reported.output_tokens_details).thinking_tokens),
    },
  };
}

import { randomUUID } from 'node:crypto';
import { NO_TOKENS, type TokenUsage } from '#libs/contracts';
import { type Json, type JsonObject, RawJson, stringifyJson } from '#libs/json';
import { quotable, unsupported } from '../errors.js';
import { objectIn, objectsIn, parsedObject, textIn } from '../loose.js';
import type { Meter } from '../reply/meter.js';
import { countIn } from '../reply/usage.js';
import { anthropicEvent, type Block, BlockQueue } from './block-queue.js';
import { exactObject, malformed } from './provider-reply.js';
import { TranslatedStream } from './translated-stream.js';

const STOP_REASONS = new Map([
  ['stop', 'end_turn'],
  ['eos', 'end_turn'],
  ['tool_calls', 'end_turn'],
  ['length', 'max_tokens'],
  ['content_filter', 'refusal'],
]);
const NAME_LENGTH_MAX = 4096;

/** A chat completion as an Anthropic message. */
export function messagesReplyOf(json: string, meter: Meter): string {
  const reply = exactObject(json);
  const [choice] = objectsIn(reply.choices);
  if (!choice) throw malformed('it has no `choices`');
  const message = objectIn(choice.message);
  const calls = objectsIn(message.tool_calls);
  const stop = stopOf(choice, calls.length > 0, Boolean(message.refusal));
  const text = textOf(message);
  const content: object[] = text ? [{ type: 'text', text }] : [];
  for (const call of calls) {
    const input = argumentsOf(call).trim() || '{}';
    const whole = parsedObject(input) !== undefined;
    if (!whole && stop.stop_reason === 'tool_use')
      throw malformed("a tool's arguments are not a JSON object");
    content.push({ type: 'tool_use', ...callOf(call), input: whole ? new RawJson(input) : {} });
  }
  return stringifyJson({ ...headOf(reply), content, ...stop, usage: usageOf(meter.read().tokens) });
}

/** Chat completion chunks as an Anthropic stream. */
export class MessagesStream extends TranslatedStream {
  protected readonly keepAlive = anthropicEvent('ping');
  private readonly queue = new BlockQueue();
  /** By the provider's index. */
  private readonly calls = new Map<number, Block>();
  private started = false;
  private refused = false;
  private finish: JsonObject = {};

  constructor(private readonly meter: Meter) {
    super('anthropic');
  }

  protected event(chunk: JsonObject): string {
    const [choice] = objectsIn(chunk.choices);
    if (!choice) return '';
    const delta = objectIn(choice.delta);
    const text = textOf(delta);
    if (text) this.queue.addText(text);
    for (const call of objectsIn(delta.tool_calls)) this.queue.add(this.blockOf(call), argumentsOf(call));
    this.refused ||= Boolean(delta.refusal);
    if (choice.finish_reason) this.finish = choice;
    return this.opening(chunk) + this.queue.drain() || this.keepAlive;
  }

  // Usage comes after the finish reason, so the message ends only when the provider's stream does.
  protected closing(): string {
    if (!this.started) throw malformed('it has no `choices`');
    const delta = stopOf(this.finish, this.queue.hasCalls, this.refused);
    if (delta.stop_reason === 'tool_use' && this.queue.hasCutCall) {
      throw malformed("a tool's arguments are not a JSON object");
    }
    const usage = usageOf(this.meter.read().tokens);
    return (
      this.queue.drain(true) +
      anthropicEvent('message_delta', { delta, usage }) +
      anthropicEvent('message_stop')
    );
  }

  private opening(chunk: JsonObject): string {
    if (this.started) return '';
    this.started = true;
    const empty = { content: [], stop_reason: null, stop_sequence: null, usage: usageOf(NO_TOKENS) };
    return anthropicEvent('message_start', { message: { ...headOf(chunk), ...empty } });
  }

  /** Some servers give every call index 0, or none, so a new id with a name also starts a call. */
  private blockOf(call: JsonObject): Block {
    const index = countIn(call.index);
    const known = this.calls.get(index);
    const another = call.id && call.id !== known?.call?.id && objectIn(call.function).name;
    const block = known && !another ? known : this.queue.start(callOf(call));
    this.calls.set(index, block);
    return block;
  }
}

function headOf({ id, model }: JsonObject): object {
  return { id: textIn(id), type: 'message', role: 'assistant', model: textIn(model) };
}

/** Mistral gives `content` as a list of parts. */
function textOf({ content, refusal }: JsonObject): string {
  const parts = objectsIn(content).map((part) => textIn(part.text));
  return textIn(content) + parts.join('') + textIn(refusal);
}

function callOf(call: JsonObject): { id: string; name: string } {
  const id = textIn(call.id) || `toolu_${randomUUID().replaceAll('-', '')}`;
  const name = textIn(objectIn(call.function).name);
  if (!name || id.length + name.length > NAME_LENGTH_MAX) throw malformed('a tool call has no usable name');
  return { id, name };
}

function argumentsOf(call: JsonObject): string {
  const given: Json = objectIn(call.function).arguments ?? '';
  if (typeof given !== 'string') throw malformed("a tool's arguments are not a string");
  return given;
}

function stopOf(choice: JsonObject, hasCalls: boolean, refused: boolean) {
  const given = textIn(choice.finish_reason) || 'stop';
  const reason = refused ? 'refusal' : STOP_REASONS.get(given);
  if (!reason) {
    throw unsupported(
      'finish_reason',
      `the provider stopped with \`${quotable(given)}\`, which has no equivalent`,
    );
  }
  if (reason !== 'end_turn') return { stop_reason: reason, stop_sequence: null };
  // The calls decide, because OpenAI finishes a forced call with `stop`.
  if (hasCalls) return { stop_reason: 'tool_use', stop_sequence: null };
  // vLLM names the stop sequence that it met. OpenAI does not tell.
  const sequence = textIn(choice.stop_reason) || null;
  return { stop_reason: sequence ? 'stop_sequence' : reason, stop_sequence: sequence };
}

function usageOf(tokens: TokenUsage): object {
  return {
    input_tokens: tokens.input,
    cache_creation_input_tokens: tokens.cacheWrite + tokens.cacheWriteLong,
    cache_read_input_tokens: tokens.cacheRead,
    output_tokens: tokens.output,
  };
}

import { type ModelEndpoint, NO_TOKENS, type TokenUsage, totalTokensOf } from '#libs/contracts';
import { isJsonObject, type Json, type JsonObject } from '#libs/json';
import { isGiven, objectIn, objectsIn, textIn } from '../loose.js';
import { BYTES_PER_TOKEN } from '../request/read.js';
import type { Metered } from './relay.js';
import { anthropicTokens, openAiTokens } from './usage.js';

/** What the request says about usage, for when the provider says nothing. */
export interface Expected {
  inputTokensEstimate: number;
  choices: number;
  /** Over all choices. */
  outputTokensMax: number | undefined;
  /** The provider carries on when nobody listens. */
  background: boolean;
}

const ANTHROPIC_FIELDS = [
  'input_tokens',
  'output_tokens',
  'cache_read_input_tokens',
  'cache_creation_input_tokens',
  'cache_creation',
  'output_tokens_details',
  'iterations',
];

export function isErrorEvent(event: JsonObject): boolean {
  return event.type === 'error' || Boolean(event.error);
}

/** Follows a provider's answer, in the provider's dialect, for its usage and for how it ended. */
export class Meter {
  /** Set once the stream has said all that it had to. */
  ending: 'succeeded' | 'failed' | undefined;
  /** The provider's own usage object, as of now. */
  reported: JsonObject = {};
  private tokens: TokenUsage | undefined;
  private final = false;
  private outputSeen = 0;
  private choicesFinished = 0;

  constructor(
    private readonly endpoint: ModelEndpoint,
    private readonly expected: Expected,
  ) {}

  event(event: JsonObject): void {
    if (isErrorEvent(event)) this.ending = 'failed';
    if (this.endpoint === 'chat') this.chatEvent(event);
    else if (this.endpoint === 'responses') this.responsesEvent(event);
    else this.messagesEvent(event);
  }

  /** Part of an answer that is not streamed, with its usage if that has passed. */
  body(bytes: number, usage: Json | undefined): void {
    this.outputSeen += bytes / BYTES_PER_TOKEN;
    this.report(usage, true);
  }

  read(): Metered {
    if (this.endpoint === 'count_tokens') return { tokens: { ...NO_TOKENS }, partial: false };
    if (this.tokens && this.final) return { tokens: this.tokens, partial: false };
    const { inputTokensEstimate, outputTokensMax, background } = this.expected;
    const known = this.tokens ?? NO_TOKENS;
    const seen = Math.max(1, Math.ceil(this.outputSeen));
    const estimate = background ? (outputTokensMax ?? seen) : Math.min(seen, outputTokensMax ?? seen);
    const input = totalTokensOf(known) > known.output ? known.input : inputTokensEstimate;
    return { tokens: { ...known, input, output: Math.max(known.output, estimate) }, partial: true };
  }

  private chatEvent(event: JsonObject): void {
    const choices = objectsIn(event.choices);
    for (const choice of choices) {
      const delta = objectIn(choice.delta);
      this.output(delta.content, delta.refusal, delta.reasoning_content ?? delta.reasoning);
      for (const call of objectsIn(delta.tool_calls)) {
        this.output(objectIn(call.function).name, objectIn(call.function).arguments);
      }
      if (choice.finish_reason && ++this.choicesFinished >= this.expected.choices)
        this.ending ??= 'succeeded';
    }
    // Some servers put a running count on every chunk.
    this.report(event.usage, choices.length === 0 || this.ending === 'succeeded');
  }

  private responsesEvent({ type, delta, response }: JsonObject): void {
    this.output(delta);
    if (type === 'response.completed' || type === 'response.incomplete') this.ending ??= 'succeeded';
    if (type === 'response.failed') this.ending = 'failed';
    this.report(objectIn(response).usage, this.ending !== undefined);
  }

  private messagesEvent(event: JsonObject): void {
    if (event.type === 'content_block_delta') {
      const delta = objectIn(event.delta);
      this.output(delta.text, delta.thinking, delta.partial_json, delta.content);
    } else if (event.type === 'message_start') this.revise(objectIn(event.message).usage, false);
    else if (event.type === 'message_delta') this.revise(event.usage, true);
    else if (event.type === 'message_stop') this.ending ??= 'succeeded';
  }

  /** Anthropic's counts are cumulative: a later one replaces an earlier one, unless it is null. */
  private revise(value: Json | undefined, last: boolean): void {
    const usage = objectIn(value);
    const revised = { ...this.reported };
    for (const name of ANTHROPIC_FIELDS) if (isGiven(usage[name])) revised[name] = usage[name];
    this.report(revised, last && isGiven(usage.output_tokens));
  }

  private report(usage: Json | undefined, final: boolean): void {
    if (!isJsonObject(usage)) return;
    const tokens = this.endpoint === 'messages' ? anthropicTokens(usage) : openAiTokens(usage);
    // Servers that do not count send zeros, and no call is free.
    if (totalTokensOf(tokens) === 0) return;
    this.reported = usage;
    this.tokens = tokens;
    this.final = final;
  }

  private output(...pieces: (Json | undefined)[]): void {
    let bytes = 0;
    for (const piece of pieces) bytes += Buffer.byteLength(textIn(piece));
    if (bytes === 0) return;
    this.outputSeen += Math.max(1, bytes / BYTES_PER_TOKEN);
    this.final = false;
  }
}

import { HELD_BYTES_MAX, TOOL_CALLS_MAX } from '../limits.js';
import { malformed } from './provider-reply.js';

export function anthropicEvent(type: string, more: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...more })}\n\n`;
}

/** One content block. For a tool call it follows the JSON far enough to tell when the input is whole. */
export class Block {
  /** Text or JSON that has not gone out. */
  held = '';
  state: 'waiting' | 'open' | 'closed' = 'waiting';
  /** Whether any input has come. */
  begun = false;
  private depth = 0;
  private inString = false;
  private escaped = false;

  constructor(readonly call?: { id: string; name: string }) {}

  get whole(): boolean {
    return !this.call || (this.begun && this.depth === 0);
  }

  add(piece: string): void {
    this.held += piece;
    if (!this.call) return;
    for (const char of piece) {
      if (this.inString) {
        this.inString = this.escaped || char !== '"';
        this.escaped = !this.escaped && char === '\\';
      } else if (char.trim() !== '') {
        if (this.depth === 0 && (this.begun || char !== '{'))
          throw malformed("a tool's arguments are not a JSON object");
        this.begun = true;
        this.inString = char === '"';
        if (char === '{' || char === '[') this.depth++;
        else if (char === '}' || char === ']') this.depth--;
      }
    }
  }
}

/**
 * Anthropic's blocks follow one another, while a chat stream may interleave its tool calls. A block goes
 * out as it comes, and is held only while the input of an earlier call is unfinished.
 */
export class BlockQueue {
  private readonly blocks: Block[] = [];
  /** The first block that is not closed. */
  private index = 0;
  private heldLength = 0;

  get hasCalls(): boolean {
    return this.blocks.some((block) => block.call);
  }

  get hasCutCall(): boolean {
    return this.blocks.some((block) => block.begun && !block.whole);
  }

  start(call?: Block['call']): Block {
    if (this.blocks.length >= TOOL_CALLS_MAX) throw malformed(`it has over ${TOOL_CALLS_MAX} tool calls`);
    const block = new Block(call);
    this.blocks.push(block);
    return block;
  }

  addText(text: string): void {
    const last = this.blocks.at(-1);
    this.add(last && !last.call ? last : this.start(), text);
  }

  add(block: Block, piece: string): void {
    // Only white space can follow a closed input.
    block.add(block.state === 'closed' ? piece.trim() : piece);
    if (block.state !== 'closed') this.heldLength += piece.length;
    if (this.heldLength > HELD_BYTES_MAX) throw malformed('too much of it waits on an unfinished tool call');
  }

  /** The events that can go out now, or with `all`, everything that is left. */
  drain(all = false): string {
    let out = '';
    for (let block; (block = this.blocks[this.index]); this.index++) {
      const { index } = this;
      const { call, held } = block;
      if (block.state === 'waiting') {
        const start = call ? { type: 'tool_use', ...call, input: {} } : { type: 'text', text: '' };
        out += anthropicEvent('content_block_start', { index, content_block: start });
      }
      if (held && (!call || block.begun)) {
        const delta = call
          ? { type: 'input_json_delta', partial_json: held }
          : { type: 'text_delta', text: held };
        out += anthropicEvent('content_block_delta', { index, delta });
      }
      this.heldLength -= held.length;
      block.held = '';
      block.state = all || (block.whole && index < this.blocks.length - 1) ? 'closed' : 'open';
      if (block.state === 'open') break;
      out += anthropicEvent('content_block_stop', { index });
    }
    return out;
  }
}

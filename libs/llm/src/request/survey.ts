import type { Unsized, UnsizedCause } from '#libs/contracts';
import { isJsonObject, type Json } from '#libs/json';
import { unsupported } from '../errors.js';
import type { Fields } from './fields.js';

/** Instructions that a provider adds when a request has tools or an output schema. */
export const PREAMBLE_TOKENS = 1024;
/** The definition that a provider supplies for a tool that the caller names only by type. */
const BUILT_IN_TOOL_TOKENS = 2048;
const BUILT_IN_TOOLSET_TOKENS = 16_384;

/** What a request holds that its length does not account for. */
export class Survey {
  readonly unsized: Unsized[] = [];
  /** Bytes of inline media, which say nothing about tokens. */
  mediaBytes = 0;
  /** Tokens that the provider adds to the input. */
  addedTokens = 0;

  note(cause: UnsizedCause, field: string): void {
    const known = this.unsized.find((unsized) => unsized.cause === cause);
    if (!known) this.unsized.push({ cause, field, count: 1 });
    else if (cause === 'media') known.count++;
  }

  /** Notes each of the named fields that is given. */
  noteAny(cause: UnsizedCause, fields: Fields, ...names: string[]): void {
    for (const name of names) if (fields.has(name)) this.note(cause, fields.pathOf(name));
  }

  /** Notes a setting unless it is absent or one of those that cost no more than the list price. */
  noteTier(fields: Fields, name: string, ...usual: string[]): void {
    const tier = fields.text(name);
    if (tier !== undefined && !usual.includes(tier)) this.note('price_tier', fields.pathOf(name));
  }

  /** `data` is the field that the provider decodes. Any other text in the part still counts as input. */
  media(part: Fields, data?: Json): void {
    this.note('media', part.path);
    if (typeof data === 'string') this.mediaBytes += data.length;
  }

  builtInTool(type: string): void {
    this.addedTokens += type.includes('toolset') ? BUILT_IN_TOOLSET_TOKENS : BUILT_IN_TOOL_TOKENS;
  }

  providerTool(tool: Fields): void {
    refuseOtherModels(tool, 'model');
    this.note('provider_tools', tool.path);
  }
}

export function refuseOtherModels(fields: Fields, ...names: string[]): void {
  for (const name of names) {
    if (fields.has(name)) throw unsupported(fields.pathOf(name), 'it runs a model that policy has not seen');
  }
}

/** A member of an object, or the value itself where servers also take the short form. */
export function memberOf(value: Json | undefined, name: string): Json | undefined {
  return isJsonObject(value) ? value[name] : value;
}
